import type { Shortlist } from '../../scoring/scorer.js';
import { isOverused, type Life } from '../logins.js';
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

/** As much of the graph's cookie as screening reads. */
export interface Screened extends Life {
  readonly id: string;
  shortlist: Shortlist | undefined;
  login: string | undefined;
  lists: readonly Screened[];
  listedBy:
    | { size: number; keys(): Iterable<Screened>; get(other: Screened): { score: number } | undefined }
    | undefined;
  crowd: CrowdKind | undefined;
}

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
export class Screen<Member extends Screened> {
  /** The logins whose cookies have nothing else in common. */
  private readonly strangers = new Set<string>();
  /** More look-alikes than this are a crowd. */
  private readonly leastCrowd: number;
  /** A login on this many cookies is checked for strangers. */
  private strangersFrom = Infinity;
  private readonly bursts: Bursts<Member>;
  /** The logins on too many cookies at once, and whether their cookies are a crowd. */
  private readonly large = new Map<string, boolean>();
  private readonly crowdCookies: Screening['crowdCookies'] = { knot: 0, burst: 0, account: 0 };
  private suspects = new Set<Member>();
  private readonly doubted = new Set<string>();

  constructor(
    private readonly maxCookies: number,
    private readonly byLogin: ReadonlyMap<string, ReadonlySet<Member>>,
  ) {
    this.leastCrowd = Math.max(LEAST_CROWD, maxCookies);
    this.bursts = new Bursts(this.leastCrowd);
  }

  get findings(): Omit<Screening, 'distrustedIdentifiers'> {
    const distrustedLogins = { too_many_cookies: this.large.size, strangers: this.strangers.size };
    return { crowdCookies: { ...this.crowdCookies }, distrustedLogins };
  }

  distrusts(login: string): boolean {
    return this.large.has(login) || this.strangers.has(login);
  }

  /** The fewer true pairs a model finds, the more cookies it takes before finding none says anything. */
  expectRecall(recall: number): void {
    this.strangersFrom = Math.max(LEAST_DOUBTED_LOGIN, 4 / recall);
    for (const [login, { size }] of this.byLogin) if (size >= LEAST_DOUBTED_LOGIN) this.doubted.add(login);
  }

  /** Call it when a cookie's shortlist has changed from `before`. */
  noteShortlist(cookie: Member, before: Shortlist | undefined): void {
    if (before) this.bursts.remove(cookie, before);
    if (cookie.shortlist) this.bursts.add(cookie, cookie.shortlist);
    for (const login of [before?.login, cookie.shortlist?.login])
      if (login !== undefined) this.doubted.add(login);
    this.suspects.add(cookie);
  }

  /** Call it when a cookie is put on, or taken off, another's shortlist. */
  noteListing(cookie: Member): void {
    if (
      cookie.crowd !== undefined ||
      Math.max(cookie.lists.length, cookie.listedBy?.size ?? 0) > this.leastCrowd
    )
      this.suspects.add(cookie);
  }

  /** Sets each cookie's `crowd`. Returns the cookies of which that, or the trust in their login, has changed. */
  revise(poolSize: number): Member[] {
    const changed: Member[] = [];
    const { suspects } = this;
    this.suspects = new Set();
    for (const login of new Set([...this.doubted, ...this.large.keys()])) {
      const cookies = this.byLogin.get(login) ?? new Set<Member>();
      const [wasCrowd, wasDistrusted] = [this.large.get(login) === true, this.distrusts(login)];
      this.reviseLogin(login, cookies, poolSize);
      for (const cookie of wasDistrusted === this.distrusts(login) ? [] : cookies) {
        changed.push(cookie);
        for (const other of [...cookie.lists, ...(cookie.listedBy?.keys() ?? [])])
          suspects.add(other as Member);
      }
      if (wasCrowd !== (this.large.get(login) === true)) for (const cookie of cookies) suspects.add(cookie);
    }
    this.doubted.clear();
    for (const cookie of this.bursts.revise()) suspects.add(cookie);
    for (const cookie of suspects) {
      const crowd = this.crowdOf(cookie);
      if (crowd === cookie.crowd) continue;
      if (cookie.crowd) this.crowdCookies[cookie.crowd]--;
      if (crowd) this.crowdCookies[crowd]++;
      cookie.crowd = crowd;
      changed.push(cookie);
    }
    return changed;
  }

  private reviseLogin(login: string, cookies: ReadonlySet<Member>, poolSize: number): void {
    const { size } = cookies;
    const isLarge = !this.doubted.has(login) ? this.large.has(login) : isOverused(cookies, this.maxCookies);
    // A login on most of the pool is a tracker's word for nobody, and its cookies are merely anonymous.
    if (isLarge) this.large.set(login, size > 2 * this.leastCrowd && size <= poolSize / 2);
    else this.large.delete(login);
    this.strangers.delete(login);
    if (isLarge || size < this.strangersFrom) return;
    if (areStrangers([...cookies].flatMap(({ shortlist }) => shortlist ?? []))) this.strangers.add(login);
  }

  /** The sum of some cookies' scores, in which a trusted login counts once however many cookies it has. */
  private lookAlikes(others: Iterable<Screened>, scoreOf: (other: Screened) => number | undefined): number {
    const best = new Map<unknown, number>();
    for (const other of others) {
      const owner = other.login === undefined || this.distrusts(other.login) ? other : other.login;
      best.set(owner, Math.max(best.get(owner) ?? 0, scoreOf(other) ?? 0));
    }
    return [...best.values()].reduce((sum, score) => sum + score, 0);
  }

  /** The first of a crowd were scored before it came, so only the later ones' shortlists show it. */
  private isInKnot({ shortlist, lists, listedBy }: Member): boolean {
    const { leastCrowd } = this;
    if (Math.max(lists.length, listedBy?.size ?? 0) <= leastCrowd) return false;
    const scores = new Map(shortlist?.candidates.map(({ cookieId, score }) => [cookieId, score]));
    const own = this.lookAlikes(lists, ({ id }) => scores.get(id));
    const theirs = this.lookAlikes(listedBy?.keys() ?? [], (other) => listedBy?.get(other)?.score);
    return Math.max(own, theirs) > leastCrowd;
  }

  crowdOf(cookie: Member): CrowdKind | undefined {
    const { shortlist, login } = cookie;
    if (shortlist === undefined || shortlist.setAside !== undefined) return undefined;
    if (login !== undefined && this.large.get(login)) return 'account';
    if (this.isInKnot(cookie)) return 'knot';
    return this.bursts.holds(shortlist) ? 'burst' : undefined;
  }
}
