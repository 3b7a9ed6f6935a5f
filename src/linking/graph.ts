import { type Candidate, SCORE_FLOOR, type Shortlist } from '../scoring/scorer.js';
import { SmallMap } from '../support/small-map.js';
import { type CrowdKind, Screen } from './crowds/screen.js';

export interface Edge {
  other: Cookie;
  score: number;
}

const NO_COOKIES: readonly Cookie[] = [];
const NO_EDGES: Edge[] = [];

/** A cookie in the graph. It may be named by others before its own shortlist has come. */
export class Cookie {
  shortlist: Shortlist | undefined;
  login: string | undefined;
  /** All cookies with its login, itself included. */
  siblings: ReadonlySet<Cookie> | undefined;
  /** Its own hopeful candidates, resolved. */
  lists: readonly Cookie[] = NO_COOKIES;
  /** The cookies that list it, with what they say of it. */
  listedBy: SmallMap<Cookie, Candidate> | undefined;
  /** A cookie in a crowd has no edges. Its login and rulings still link it. */
  crowd: CrowdKind | undefined;
  cachedEdges: Edge[] | undefined;

  constructor(readonly id: string) {}

  get firstSeen(): number {
    return this.shortlist?.firstSeen ?? Infinity;
  }

  get lastSeen(): number {
    return this.shortlist?.lastSeen ?? Infinity;
  }

  get linkable(): boolean {
    return this.shortlist !== undefined && this.shortlist.setAside === undefined;
  }
}

/** Cookies that are taken for one person, oldest first. */
export type Group = readonly Cookie[];

/** Oldest first. It is a total order, so nothing depends on arrival. */
export function byAge(a: Cookie, b: Cookie): number {
  return a.firstSeen - b.firstSeen || (a.id < b.id ? -1 : Number(a.id > b.id));
}

const NOBODY: ReadonlySet<Cookie> = new Set();

/** The latest shortlists, read as one undirected graph. */
export class CandidateGraph {
  /** How many cookies have a shortlist. */
  size: number = 0;
  readonly screen: Screen<Cookie>;
  private readonly cookies = new Map<string, Cookie>();
  private readonly byLogin = new Map<string, Set<Cookie>>();

  constructor(maxLoginCookies: number) {
    this.screen = new Screen(maxLoginCookies, this.byLogin);
  }

  get(cookieId: string): Cookie | undefined {
    return this.cookies.get(cookieId);
  }

  all(): IterableIterator<Cookie> {
    return this.cookies.values();
  }

  ensure(cookieId: string): Cookie {
    let cookie = this.cookies.get(cookieId);
    if (cookie === undefined) this.cookies.set(cookieId, (cookie = new Cookie(cookieId)));
    return cookie;
  }

  /** Forgets a cookie that has no shortlist and is on none. */
  discardIfUnused(cookie: Cookie): void {
    if (cookie.shortlist === undefined && !cookie.listedBy?.size) this.cookies.delete(cookie.id);
  }

  withLogin(login: string): ReadonlySet<Cookie> {
    return this.byLogin.get(login) ?? NOBODY;
  }

  /** The cookie's login, if that can be trusted as a link. */
  knownLogin({ login, siblings }: Cookie): string | undefined {
    return login === undefined || siblings === undefined || this.screen.distrusts(login) ? undefined : login;
  }

  /** Whether behaviour decides whose the cookie is. */
  isOpen(cookie: Cookie): boolean {
    return cookie.linkable && this.knownLogin(cookie) === undefined;
  }

  /** Replaces or withdraws a shortlist, and adds to `touched` every cookie that must be judged again. */
  replace(cookie: Cookie, shortlist: Shortlist | undefined, touched?: Set<Cookie>): void {
    const touch = (other: Cookie): void => {
      other.cachedEdges = undefined;
      this.screen.noteListing(other);
      touched?.add(other);
    };
    for (const other of cookie.lists) {
      other.listedBy?.delete(cookie);
      touch(other);
    }
    this.size += Number(shortlist !== undefined) - Number(cookie.shortlist !== undefined);
    const before = cookie.shortlist;
    cookie.shortlist = shortlist;
    this.screen.noteShortlist(cookie, before);
    const lists: Cookie[] = [];
    for (const candidate of shortlist?.candidates ?? []) {
      if (candidate.score < SCORE_FLOOR || candidate.cookieId === cookie.id) continue;
      const other = this.ensure(candidate.cookieId);
      // The same text, but one copy of it.
      candidate.cookieId = other.id;
      lists.push(other);
      (other.listedBy ??= new SmallMap()).set(cookie, candidate);
      touch(other);
    }
    // A copy has no room to spare.
    cookie.lists = lists.length === 0 ? NO_COOKIES : lists.slice();
    cookie.listedBy?.forEach((_, other) => touch(other));
    cookie.cachedEdges = undefined;
    touched?.add(cookie);
    this.setLogin(cookie, cookie.linkable ? shortlist?.login : undefined, touched);
  }

  /** Brings crowds and the trust in logins up to date. Call it after the shortlists have changed. */
  screenCookies(touched?: Set<Cookie>): void {
    for (const cookie of this.screen.revise(this.size)) {
      this.outdateEdges(cookie, touched);
    }
  }

  /** Call it when a cookie's edges may have changed, and with them its neighbours'. */
  outdateEdges(cookie: Cookie, touched?: Set<Cookie>): void {
    for (const other of [cookie, ...cookie.lists, ...(cookie.listedBy?.keys() ?? [])]) {
      other.cachedEdges = undefined;
      touched?.add(other);
    }
  }

  setLogin(cookie: Cookie, login: string | undefined, touched?: Set<Cookie>): void {
    const before = cookie.login;
    if (login === before) return;
    cookie.login = login;
    if (before !== undefined) this.byLogin.get(before)?.delete(cookie);
    if (login !== undefined)
      this.byLogin.set(login, (this.byLogin.get(login) ?? new Set<Cookie>()).add(cookie));
    cookie.siblings = login === undefined ? undefined : this.byLogin.get(login);
    for (const changed of [before, login]) {
      if (changed === undefined) continue;
      const siblings = this.withLogin(changed);
      if (siblings.size === 0) this.byLogin.delete(changed);
      if (touched === undefined || this.screen.distrusts(changed)) continue;
      // The login's size has changed.
      for (const sibling of siblings) touched.add(sibling);
    }
  }

  /** Best first. A score counts only while the cookie that it speaks of has not changed since. */
  edges(cookie: Cookie): Edge[] {
    if (cookie.cachedEdges !== undefined) return cookie.cachedEdges;
    const edges: Edge[] = [];
    if (cookie.linkable && cookie.crowd === undefined) {
      const add = (other: Cookie): void => {
        const score = other.linkable && other.crowd === undefined ? scoreOf(cookie, other) : 0;
        if (score > 0) edges.push({ other, score });
      };
      for (const other of cookie.lists) if (!cookie.listedBy?.has(other)) add(other);
      cookie.listedBy?.forEach((_, other) => add(other));
      edges.sort((a, b) => b.score - a.score || byAge(a.other, b.other));
    }
    return (cookie.cachedEdges = edges.length === 0 ? NO_EDGES : edges.slice());
  }
}

/** The score of the edge between two linkable cookies, or 0. */
function scoreOf(cookie: Cookie, other: Cookie): number {
  const own = other.listedBy?.get(cookie);
  const theirs = cookie.listedBy?.get(other);
  const first = own && isCurrent(own, other) ? own.score : 0;
  const second = theirs && isCurrent(theirs, cookie) ? theirs.score : 0;
  return first > 0 && second > 0 ? (first + second) / 2 : first + second;
}

function isCurrent(candidate: Candidate, cookie: Cookie): boolean {
  return candidate.events >= (cookie.shortlist?.events ?? Infinity);
}
