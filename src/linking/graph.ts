import type { Shortlist } from '../scoring/scorer.js';
import type { RowSet } from '../support/flat/columns.js';
import { type Cookie, Cookies } from './cookies.js';
import { Screen } from './crowds/screen.js';

export interface Edge {
  other: Cookie;
  score: number;
}

const MOST_CACHED_EDGES = 250_000;

/** The latest shortlists, read as one undirected graph. */
export class CandidateGraph {
  readonly cookies = new Cookies();
  readonly screen: Screen;
  private readonly cached = new Map<Cookie, readonly Edge[]>();
  private cachedEdges = 0;

  constructor(maxLoginCookies: number) {
    this.screen = new Screen(maxLoginCookies, this.cookies);
  }

  /** The number of the cookie's login, if that can be trusted as a link, or else 0. */
  knownLogin(cookie: Cookie): number {
    const login = this.cookies.logins.of(cookie);
    return login === 0 || this.screen.distrusts(login) ? 0 : login;
  }

  /** Whether behaviour decides whose the cookie is. */
  isOpen(cookie: Cookie): boolean {
    return this.cookies.isLinkable(cookie) && this.knownLogin(cookie) === 0;
  }

  /** Replaces or withdraws a shortlist, and adds to `touched` every cookie that must be judged again. */
  replace(cookie: Cookie, shortlist: Shortlist | undefined, touched?: RowSet): void {
    const { cookies, screen } = this;
    const [listed, before] = [cookies.listedBy(cookie), cookies.logins.of(cookie)];
    screen.change(cookie, () => cookies.set(cookie, shortlist));
    for (const other of listed.concat(cookies.neighboursOf(cookie), cookie)) {
      this.cached.delete(other);
      screen.noteListing(other);
      touched?.add(other);
    }
    const login = cookies.logins.of(cookie);
    if (touched === undefined || login === before) return;
    // The size of each has changed.
    for (const changed of [before, login])
      if (!screen.distrusts(changed))
        for (const sibling of cookies.logins.holdersOf(changed)) touched.add(sibling);
  }

  /** Brings crowds and the trust in logins up to date. Call it after the shortlists have changed. */
  screenCookies(touched?: RowSet): void {
    for (const cookie of this.screen.revise()) this.outdateEdges(cookie, touched);
  }

  /** Call it when a cookie's edges may have changed, and with them its neighbours'. */
  outdateEdges(cookie: Cookie, touched?: RowSet): void {
    for (const other of this.cookies.neighboursOf(cookie).concat(cookie)) {
      this.cached.delete(other);
      touched?.add(other);
    }
  }

  /** Best first. A score counts only while the cookie that it speaks of has not changed since. */
  edges(cookie: Cookie): readonly Edge[] {
    let edges = this.cached.get(cookie);
    if (edges !== undefined) return edges;
    if (this.cachedEdges > MOST_CACHED_EDGES) {
      this.cached.clear();
      this.cachedEdges = 0;
    }
    this.cached.set(cookie, (edges = this.findEdges(cookie)));
    this.cachedEdges += 2 + edges.length;
    return edges;
  }

  private findEdges(cookie: Cookie): Edge[] {
    const { cookies } = this;
    const edges: Edge[] = [];
    if (!this.hasEdges(cookie)) return edges;
    const events = cookies.events(cookie);
    const listed = cookies.listedBy(cookie);
    const add = (other: Cookie, own: number): void => {
      if (!this.hasEdges(other)) return;
      const theirs = cookies.scoreFrom(other, cookie, events);
      if (own + theirs > 0)
        edges.push({ other, score: own > 0 && theirs > 0 ? (own + theirs) / 2 : own + theirs });
    };
    for (const other of listed) add(other, cookies.scoreFrom(cookie, other, cookies.events(other)));
    for (const other of cookies.listersOf(cookie)) if (!listed.includes(other)) add(other, 0);
    return edges.length < 2
      ? edges
      : edges.sort((a, b) => b.score - a.score || cookies.byAge(a.other, b.other));
  }

  /** A cookie in a crowd has none. Its login and rulings still link it. */
  private hasEdges(cookie: Cookie): boolean {
    return this.cookies.isLinkable(cookie) && this.screen.crowdOf(cookie) === undefined;
  }
}
