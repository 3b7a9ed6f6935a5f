import type { SetAsideReason } from '../profiles/set-aside.js';
import { type Candidate, SCORE_FLOOR, type Shortlist } from '../scoring/scorer.js';
import { Floats, Ints } from '../support/flat/columns.js';
import { IntLists } from '../support/flat/int-lists.js';
import { Names } from '../support/flat/names.js';
import type { Life } from './logins.js';
import { Shared } from './shared.js';

/** A cookie's number. It may be named by others before its own shortlist has come. No cookie has the number 0. */
export type Cookie = number;

/** Cookies that are taken for one person, oldest first. */
export type Group = readonly Cookie[];

/** Scores and probabilities are kept as so many parts, in which those with few decimals stay exact. */
export const PARTS = 1e9;

/** A cookie's state is a place in this. */
const STATES = ['unknown', 'linkable', 'shared_device', 'crawler'] as const satisfies readonly (
  SetAsideReason | 'unknown' | 'linkable'
)[];
const LINKABLE = 1;
/** A candidate is its number, its score and its events. */
const WORDS = 3;

/** What the latest shortlists say, but for their hopeless candidates, in flat arrays. */
export class Cookies {
  /** How many have a shortlist. */
  size: number = 0;
  /** Only cookies that may be linked have these. */
  readonly logins = new Shared();
  readonly identifiers = new Shared();

  readonly looks = new Shared();
  private readonly names = new Names();
  private readonly states = new Ints();
  private readonly eventCounts = new Ints();
  private readonly firstSeens = new Floats();
  private readonly lastSeens = new Floats();
  private readonly lists = new IntLists();
  private readonly listers = new IntLists();
  /** The number of a cookie that is judged for one request, while `guestId` is its id. */
  readonly guest: Cookie = this.names.reserve();
  guestId: string = '';

  /** 0 if it has no shortlist, and is on none. */
  find(cookieId: string): Cookie {
    return this.names.find(cookieId);
  }

  ensure(cookieId: string): Cookie {
    return this.names.ensure(cookieId);
  }

  /** Frees the number of a cookie that has no shortlist and is on none. */
  discardIfUnused(cookie: Cookie): void {
    if (!this.isKnown(cookie) && this.listers.length(cookie) === 0) this.names.release(cookie);
  }

  /** Those of these that have a shortlist. */
  known(cookieIds: readonly string[]): Cookie[] {
    return cookieIds.map((cookieId) => this.find(cookieId)).filter((cookie) => this.isKnown(cookie));
  }

  *all(): Generator<Cookie> {
    for (let cookie = 1; cookie < this.names.end; cookie++) if (this.isKnown(cookie)) yield cookie;
  }

  readonly idOf = (cookie: Cookie): string =>
    cookie === this.guest ? this.guestId : this.names.text(cookie);

  readonly isKnown = (cookie: Cookie): boolean => this.states.get(cookie) !== 0;

  readonly isLinkable = (cookie: Cookie): boolean => this.states.get(cookie) === LINKABLE;

  setAside(cookie: Cookie): SetAsideReason | undefined {
    const state = STATES[this.states.get(cookie)];
    return state === 'unknown' || state === 'linkable' ? undefined : state;
  }

  events(cookie: Cookie): number {
    return this.eventCounts.get(cookie);
  }

  firstSeen(cookie: Cookie): number {
    return this.isKnown(cookie) ? this.firstSeens.get(cookie) : Infinity;
  }

  readonly lifeOf = (cookie: Cookie): Life => ({
    firstSeen: this.firstSeens.get(cookie),
    lastSeen: this.lastSeens.get(cookie),
  });

  /** Those of a login's cookies. */
  *livesOf(login: number): Generator<Life> {
    for (const cookie of this.logins.eachHolder(login)) yield this.lifeOf(cookie);
  }

  /** Oldest first. It is a total order, so nothing depends on arrival. */
  readonly byAge = (a: Cookie, b: Cookie): number => {
    const gap = this.firstSeen(a) - this.firstSeen(b);
    return gap || (a === b ? 0 : this.idOf(a) < this.idOf(b) ? -1 : 1);
  };

  /** Its hopeful candidates. */
  listedBy(cookie: Cookie): Cookie[] {
    const page = this.lists.page(cookie);
    const start = this.lists.start(cookie);
    const listed: Cookie[] = [];
    for (let at = start, end = start + page[start - 1]; at < end; at += WORDS) listed.push(page[at]);
    return listed;
  }

  listersOf(cookie: Cookie): Cookie[] {
    return this.listers.of(cookie);
  }

  /** Those on its list, and those that list it. Some come twice. */
  neighboursOf(cookie: Cookie): Cookie[] {
    return this.listedBy(cookie).concat(this.listers.of(cookie));
  }

  /** The longer of its list and the list of those that list it. */
  degreeOf(cookie: Cookie): number {
    return Math.max(this.lists.length(cookie) / WORDS, this.listers.length(cookie));
  }

  /** What one cookie's shortlist gave another, or 0 if it had seen fewer than `events` of that one's. */
  scoreFrom(cookie: Cookie, other: Cookie, events: number = 0): number {
    const page = this.lists.page(cookie);
    const start = this.lists.start(cookie);
    for (let at = start, end = start + page[start - 1]; at < end; at += WORDS)
      if (page[at] === other) return page[at + 2] >= events ? page[at + 1] / PARTS : 0;
    return 0;
  }

  shortlistOf(cookie: Cookie): Shortlist {
    const words = this.lists.of(cookie);
    const candidates: Candidate[] = [];
    for (let at = 0; at < words.length; at += WORDS)
      candidates.push({
        cookieId: this.idOf(words[at]),
        score: words[at + 1] / PARTS,
        events: words[at + 2],
      });
    const look = this.looks.textOf(cookie);
    return {
      cookieId: this.idOf(cookie),
      events: this.events(cookie),
      ...this.lifeOf(cookie),
      login: this.logins.textOf(cookie),
      setAside: this.setAside(cookie),
      identifiers: this.identifiers.textsOf(cookie),
      look: look === undefined ? undefined : Number(look),
      candidates,
    };
  }

  /** Takes all that a shortlist says, or with none withdraws it. */
  set(cookie: Cookie, shortlist: Shortlist | undefined): void {
    this.size += Number(shortlist !== undefined) - Number(this.isKnown(cookie));
    this.setOwn(cookie, shortlist);
    this.looks.setOne(cookie, shortlist?.look?.toString());
  }

  /** The same, but that its look and the count of cookies stay as they are. */
  setOwn(cookie: Cookie, shortlist: Shortlist | undefined): void {
    this.states.set(cookie, shortlist ? STATES.indexOf(shortlist.setAside ?? 'linkable') : 0);
    this.eventCounts.set(cookie, shortlist?.events ?? 0);
    this.firstSeens.set(cookie, shortlist?.firstSeen ?? 0);
    this.lastSeens.set(cookie, shortlist?.lastSeen ?? 0);
    const linkable = this.isLinkable(cookie) ? shortlist : undefined;
    this.logins.setOne(cookie, linkable?.login);
    this.identifiers.set(cookie, linkable?.identifiers ?? []);
    const before = this.listedBy(cookie);
    const [listed, words]: number[][] = [[], []];
    for (const { cookieId, score, events } of shortlist?.candidates ?? []) {
      if (score < SCORE_FLOOR || cookieId === shortlist?.cookieId) continue;
      const other = this.ensure(cookieId);
      if (listed.includes(other)) continue;
      listed.push(other);
      words.push(other, Math.round(score * PARTS), events);
      if (!before.includes(other)) this.listers.push(other, cookie);
    }
    for (const other of before) if (!listed.includes(other)) this.listers.drop(other, cookie);
    this.lists.set(cookie, words);
  }

  /** Runs `visit` while a cookie counts as having no shortlist. */
  without<Result>(cookie: Cookie, visit: () => Result): Result {
    const [state, login] = [this.states.get(cookie), this.logins.textOf(cookie)];
    this.states.set(cookie, 0);
    this.logins.setOne(cookie, undefined);
    try {
      return visit();
    } finally {
      this.states.set(cookie, state);
      this.logins.setOne(cookie, login);
    }
  }
}
