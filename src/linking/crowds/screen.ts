import type { Shortlist } from '../../scoring/scorer.js';
import { Ints, RowSet } from '../../support/flat/columns.js';
import type { Cookie, Cookies } from '../cookies.js';
import { isOverused } from '../logins.js';
import { Bursts } from './bursts.js';

/**
 * Why a cookie's behaviour says nothing of whose it is:
 * - knot: more cookies look like its owner's than one person has;
 * - burst: it is one of very many from one place, on one kind of device, at one time;
 * - account: it is one of very many with one login, such as a test account.
 */
export const CROWD_KINDS = ['knot', 'burst', 'account'] as const;
export type CrowdKind = (typeof CROWD_KINDS)[number];

/** Why a login links nothing: it is on more cookies at once than a traveller may have, or they have nothing else in common. */
export const DISTRUST_KINDS = ['too_many_cookies', 'strangers'] as const;
export type DistrustKind = (typeof DISTRUST_KINDS)[number];

export interface Screening {
  distrustedIdentifiers: Record<'too_many_cookies' | 'different_logins', number>;
  crowdCookies: Record<CrowdKind, number>;
  distrustedLogins: Record<DistrustKind, number>;
}

/** No fewer cookies than this are a crowd, however low the cap on a traveller. */
const LEAST_CROWD = 25;
/** No login on fewer cookies is doubted, since a person's few cookies often share nothing. */
export const LEAST_DOUBTED_LOGIN = 8;
/** A login is of strangers if under this share of its cookies give another of them this score. */
const AKIN = { share: 0.25, score: 0.1 };

/** Whether the cookies of a login have nothing else in common, not even a place and a kind of device for half of them. */
export function areStrangers(shortlists: readonly Shortlist[]): boolean {
  const looks = shortlists.flatMap(({ look }) => look ?? []).sort((a, b) => a - b);
  const half = Math.floor(shortlists.length / 2);
  if (looks.some((look, at) => look === looks[at + half])) return false;
  const ids = new Set(shortlists.map(({ cookieId }) => cookieId));
  const akin = shortlists.filter(({ candidates }) =>
    candidates.some(({ cookieId, score }) => score >= AKIN.score && ids.has(cookieId)),
  );
  return akin.length < AKIN.share * shortlists.length;
}

/** Finds crowds and logins that can't be trusted. What it finds depends only on the latest shortlists. */
export class Screen {
  /** The logins whose cookies have nothing else in common. */
  private readonly strangers = new Set<number>();
  /** More look-alikes than this are a crowd. */
  private readonly leastCrowd: number;
  /** A login on this many cookies is checked for strangers. */
  private strangersFrom = Infinity;
  private readonly bursts: Bursts;
  /** The logins on too many cookies at once, and whether their cookies are a crowd. */
  private readonly large = new Map<number, boolean>();
  /** By cookie: 0, or one more than its crowd's place among the kinds. */
  private readonly crowds = new Ints();
  private readonly crowdCookies: Screening['crowdCookies'] = { knot: 0, burst: 0, account: 0 };
  private readonly suspects = new RowSet();
  private readonly doubted = new Set<number>();

  constructor(
    private readonly maxCookies: number,
    private readonly cookies: Cookies,
  ) {
    this.leastCrowd = Math.max(LEAST_CROWD, maxCookies);
    this.bursts = new Bursts(this.leastCrowd, cookies);
  }

  get findings(): Omit<Screening, 'distrustedIdentifiers'> {
    const distrustedLogins = { too_many_cookies: this.large.size, strangers: this.strangers.size };
    return { crowdCookies: { ...this.crowdCookies }, distrustedLogins };
  }

  distrusts(login: number): boolean {
    const { large, strangers } = this;
    return large.size + strangers.size > 0 && (large.has(login) || strangers.has(login));
  }

  /** As of the last `revise`. */
  crowdOf(cookie: Cookie): CrowdKind | undefined {
    const crowd = this.crowds.get(cookie);
    return crowd === 0 ? undefined : CROWD_KINDS[crowd - 1];
  }

  /** The fewer true pairs a model finds, the more cookies it takes before finding none says anything. */
  expectRecall(recall: number): void {
    this.strangersFrom = Math.max(LEAST_DOUBTED_LOGIN, 4 / recall);
    for (const login of this.cookies.logins.all()) this.doubt(login);
  }

  /** Takes note of a change of a cookie's shortlist, which `make` makes. */
  change(cookie: Cookie, make: () => void): void {
    this.doubt(this.cookies.logins.of(cookie));
    this.bursts.count(cookie, -1);
    make();
    this.bursts.count(cookie, 1);
    this.doubt(this.cookies.logins.of(cookie));
    this.suspects.add(cookie);
  }

  /** Call it when a cookie is put on, or taken off, another's shortlist. */
  noteListing(cookie: Cookie): void {
    if (this.crowds.get(cookie) !== 0 || this.cookies.degreeOf(cookie) > this.leastCrowd)
      this.suspects.add(cookie);
  }

  /** Finds whether the guest is in a crowd, without counting it. */
  admitGuest(look: number | undefined): void {
    const { guest, looks } = this.cookies;
    this.setCrowd(guest, this.findCrowd(guest, looks.find(look?.toString())));
  }

  /** Sets each cookie's crowd. Returns the cookies of which that, or the trust in their login, has changed. */
  revise(): Cookie[] {
    const { cookies, suspects } = this;
    const changed: Cookie[] = [];
    for (const login of new Set([...this.doubted, ...this.large.keys()])) {
      const [wasCrowd, wasDistrusted] = [this.large.get(login) === true, this.distrusts(login)];
      this.reviseLogin(login);
      for (const cookie of wasDistrusted === this.distrusts(login) ? [] : cookies.logins.holdersOf(login)) {
        changed.push(cookie);
        for (const other of cookies.neighboursOf(cookie)) suspects.add(other);
      }
      if (wasCrowd === (this.large.get(login) === true)) continue;
      for (const cookie of cookies.logins.holdersOf(login)) suspects.add(cookie);
    }
    this.doubted.clear();
    for (const cookie of this.bursts.revise()) suspects.add(cookie);
    for (const cookie of suspects.take()) {
      const [before, crowd] = [this.crowdOf(cookie), this.findCrowd(cookie, cookies.looks.of(cookie))];
      if (crowd === before) continue;
      if (before) this.crowdCookies[before]--;
      if (crowd) this.crowdCookies[crowd]++;
      this.setCrowd(cookie, crowd);
      changed.push(cookie);
    }
    return changed;
  }

  private setCrowd(cookie: Cookie, crowd: CrowdKind | undefined): void {
    this.crowds.set(cookie, crowd === undefined ? 0 : CROWD_KINDS.indexOf(crowd) + 1);
  }

  private doubt(login: number): void {
    const size = this.cookies.logins.count(login);
    if (size >= LEAST_DOUBTED_LOGIN || size > this.maxCookies) this.doubted.add(login);
  }

  private reviseLogin(login: number): void {
    const { cookies } = this;
    const size = cookies.logins.count(login);
    const isLarge = this.doubted.has(login)
      ? isOverused(cookies.livesOf(login), this.maxCookies)
      : this.large.has(login);
    // A login on most of the pool is a tracker's word for nobody, and its cookies are merely anonymous.
    if (isLarge) this.large.set(login, size > 2 * this.leastCrowd && size <= cookies.size / 2);
    else this.large.delete(login);
    this.strangers.delete(login);
    if (isLarge || size < this.strangersFrom) return;
    const shortlists = cookies.logins.holdersOf(login).map((cookie) => cookies.shortlistOf(cookie));
    if (areStrangers(shortlists)) this.strangers.add(login);
  }

  /** The sum of some cookies' scores, in which a trusted login counts once however many cookies it has. */
  private lookAlikes(others: readonly Cookie[], scoreOf: (other: Cookie) => number): number {
    const bestByLogin = new Map<number, number>();
    let sum = 0;
    for (const other of others) {
      const login = this.cookies.logins.of(other);
      if (login === 0 || this.distrusts(login)) sum += scoreOf(other);
      else bestByLogin.set(login, Math.max(bestByLogin.get(login) ?? 0, scoreOf(other)));
    }
    for (const score of bestByLogin.values()) sum += score;
    return sum;
  }

  /** The first of a crowd were scored before it came, so only the later ones' shortlists show it. */
  private isInKnot(cookie: Cookie): boolean {
    const { cookies, leastCrowd } = this;
    if (cookies.degreeOf(cookie) <= leastCrowd) return false;
    const own = this.lookAlikes(cookies.listedBy(cookie), (other) => cookies.scoreFrom(cookie, other));
    const theirs = this.lookAlikes(cookies.listersOf(cookie), (other) => cookies.scoreFrom(other, cookie));
    return Math.max(own, theirs) > leastCrowd;
  }

  private findCrowd(cookie: Cookie, look: number): CrowdKind | undefined {
    const { cookies } = this;
    if (!cookies.isLinkable(cookie)) return undefined;
    if (this.large.get(cookies.logins.of(cookie))) return 'account';
    if (this.isInKnot(cookie)) return 'knot';
    return this.bursts.holds(look, cookies.lifeOf(cookie)) ? 'burst' : undefined;
  }
}
