import type { Shortlist } from '../scoring/scorer.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import { append } from '../support/append.js';
import { RowSet } from '../support/flat/columns.js';
import { groupAround, type GroupingRules, guardAgainst, isAtCap, type Merge } from './clustering/grouping.js';
import { linkBetween, linksWithin, mergeOf } from './clustering/pairs.js';
import { ruledWith, type RulingChange, Rulings } from './clustering/rulings.js';
import { type PublishedMembership, Travellers } from './clustering/travellers.js';
import type { Cookie, Cookies, Group } from './cookies.js';
import type { Screening } from './crowds/screen.js';
import type { Changes, Membership, Pair, Step, Verdict } from './decisions.js';
import { CandidateGraph } from './graph.js';
import { rulesFor, withGuest } from './guest.js';
import { Identifiers } from './identifiers.js';
import { isWithheld, operatingPoint } from './operating-point.js';
import { type Link, pairOf } from './pair-table.js';
import type { LinkingModel } from './part.js';
import { Judge } from './people/judge.js';
import { shareHeld } from './people/prior.js';
import { rank, type Ranked } from './people/ranking.js';
import { PublishedPairs } from './published-pairs.js';
import { Queue } from './queue.js';
import { endingAt, stepsBetween } from './steps.js';

const MOST_CACHED_TRAVELLERS = 20_000;
const NONE: readonly Cookie[] = [];

/** What subscribers already know. */
export interface Published {
  pairs: Iterable<Pair>;
  memberships: Iterable<PublishedMembership>;
}

/**
 * Decides pairs and travellers from shortlists. It works on what changed, yet under one model its pairs and
 * groups depend only on the latest shortlists and rulings: a stream ends where a batch would.
 */
export class Linker {
  readonly cookies: Cookies;
  private readonly graph: CandidateGraph;
  private readonly rulings = new Rulings();
  private readonly identifiers: Identifiers;
  private readonly travellers: Travellers;
  private readonly published: PublishedPairs;
  private readonly rules: GroupingRules;
  /** The cookies of travellers that were lately asked for. */
  private readonly groups = new Map<number, Group>();
  private readonly touched = new RowSet();
  private readonly queue = new Queue();
  /** The cookies whose traveller's id has been erased. */
  private readonly renamed = new RowSet();
  private judge: Judge;
  private threshold: number;
  private shareHeld = 1;

  constructor(
    private model: LinkingModel,
    readonly settings: LinkingSettings,
    published?: Published,
  ) {
    this.graph = new CandidateGraph(settings.maxTravellerCookies);
    this.cookies = this.graph.cookies;
    this.expectRecall();
    this.identifiers = new Identifiers(this.cookies, settings.identifierTypes);
    this.identifiers.useLearnt(model.proofTypes, this.touched);
    this.judge = new Judge(this.graph, model);
    this.threshold = operatingPoint(model, settings).threshold;
    this.travellers = new Travellers(this.cookies);
    this.published = new PublishedPairs(this.cookies);
    this.rules = this.groupingRules();
    if (published) this.recall(published);
  }

  /** Takes in more of what subscribers know, before the first `settle`. */
  recall({ pairs, memberships }: Published): void {
    const touch = (cookieId: string): Cookie => {
      const cookie = this.cookies.ensure(cookieId);
      this.touched.add(cookie);
      return cookie;
    };
    for (const membership of memberships) this.travellers.recall(touch(membership.cookieId), membership);
    for (const { cookieId, matchedCookieId, probability, source, basis } of pairs)
      this.published.recall({
        newer: touch(cookieId),
        older: touch(matchedCookieId),
        probability,
        source,
        basis,
      });
  }

  /** Cookies are judged by the new model as their new shortlists come. */
  useModel(model: LinkingModel): void {
    if (model.version === this.model.version) return;
    this.model = model;
    this.expectRecall();
    this.identifiers.useLearnt(model.proofTypes, this.touched);
    this.judge = new Judge(this.graph, model, this.shareHeld);
    this.threshold = operatingPoint(model, this.settings).threshold;
  }

  update(shortlist: Shortlist): void {
    this.replace(this.cookies.ensure(shortlist.cookieId), shortlist);
  }

  remove(cookieId: string): void {
    const cookie = this.cookies.find(cookieId);
    if (cookie !== 0) this.replace(cookie, undefined);
  }

  /** Removes a cookie and all that stems from it: its scores, its rulings, and any traveller id made from its id. */
  erase(cookieId: string): void {
    const { cookies } = this;
    this.remove(cookieId);
    this.rulings.erase(cookieId);
    for (const other of cookies.listersOf(cookies.find(cookieId))) {
      const shortlist = cookies.shortlistOf(other);
      shortlist.candidates = shortlist.candidates.filter((one) => one.cookieId !== cookieId);
      this.replace(other, shortlist);
    }
    for (const cookie of this.travellers.retire(cookieId)) this.renamed.add(cookie);
  }

  rule(ruling: RulingChange): void {
    this.rulings.set(ruling);
    for (const cookie of this.cookies.known([ruling.cookieId, ruling.otherCookieId]))
      this.touched.add(cookie);
  }

  /** False if the last `settle` left some for the next. */
  get isSettled(): boolean {
    return this.queue.isEmpty;
  }

  /** Decides again around all that changed, and returns the difference from the last time, or about `most` of it. */
  settle(most: number = Infinity): Changes {
    const { cookies, travellers, touched } = this;
    const changes: Changes = { matches: [], retractions: [], memberships: [], removed: [] };
    this.noticeGrowth();
    this.graph.screenCookies(touched);
    const gone: Cookie[] = [];
    for (const cookie of touched) {
      if (cookies.isKnown(cookie)) continue;
      gone.push(cookie);
      for (const other of travellers.cookiesOf(travellers.of(cookie))) touched.add(other);
      this.published.retractOutside(cookie, () => false, changes);
      if (travellers.remove(cookie)) changes.removed.push(cookies.idOf(cookie));
    }
    for (const cookie of gone) cookies.discardIfUnused(cookie);
    travellers.passOn();
    this.forget();

    const renamed = this.renamed.take();
    for (const some of [touched.take(), renamed]) this.queue.add(some);
    for (const seed of renamed) if (this.queue.has(seed)) this.regroupAround(seed, changes);
    const { matches, retractions, memberships } = changes;
    while (!this.queue.isEmpty && matches.length + retractions.length + memberships.length < most)
      this.regroupAround(this.queue.next(), changes);
    this.forget();
    travellers.restate(changes.memberships);
    return changes;
  }

  /**
   * The pairs that a cookie with this shortlist would get, were the threshold no higher than `minProbability`.
   * Nothing changes, and no later decision is different for it.
   */
  foresee(shortlist: Shortlist, minProbability: number = 1): Pair[] {
    const { graph, rules } = this;
    const threshold = Math.min(this.threshold, isWithheld(this.model, this.settings) ? 1 : minProbability);
    // Shortlists may have come since the last `settle`.
    graph.screenCookies(this.touched);
    this.forget();
    try {
      return withGuest(shortlist, graph, (guest) => {
        const suitors = this.judge.likely(guest, threshold);
        const { groups, merges } = groupAround(guest, rulesFor(guest, suitors, threshold, rules));
        return (groups.find((group) => group.includes(guest)) ?? [])
          .filter((other) => other !== guest)
          .map((other) => pairOf(linkBetween(guest, other, merges, graph, rules), this.cookies.idOf));
      });
    } finally {
      this.forget();
    }
  }

  /** The crowds and distrusted logins, as of the last `settle`. */
  get screening(): Screening {
    return { ...this.graph.screen.findings, distrustedIdentifiers: { ...this.identifiers.distrusted } };
  }

  membership(cookieId: string): Membership | undefined {
    return this.travellers.membership(this.cookies.find(cookieId), cookieId);
  }

  /** Oldest first. */
  members(travellerId: string): string[] {
    return this.travellers.cookiesOf(this.travellers.find(travellerId)).map(this.cookies.idOf);
  }

  /** Whether a traveller has as many cookies as the cap allows. */
  isAtCap(travellerId: string): boolean {
    const members = this.travellers.cookiesOf(this.travellers.find(travellerId));
    return isAtCap(members.filter(this.cookies.isKnown), this.rules);
  }

  /** The id of a cookie's traveller, if that has had as many cookies as the cap, at once or not. */
  largeTravellerOf(cookieId: string): string | undefined {
    const { travellers } = this;
    const cookie = this.cookies.find(cookieId);
    const isLarge = travellers.sizeOf(travellers.of(cookie)) >= this.settings.maxTravellerCookies;
    return isLarge ? travellers.membership(cookie, cookieId)?.travellerId : undefined;
  }

  pairsOf(cookieId: string): Pair[] {
    return this.published.of(this.cookies.find(cookieId));
  }

  /** Every link, once. */
  *pairs(): Generator<Pair> {
    for (const row of this.published.table.all()) yield this.published.pairIn(row);
  }

  /** The same, each with its traveller. */
  *links(): Generator<Pair & { travellerId: string }> {
    for (const pair of this.pairs()) {
      const travellerId = this.membership(pair.cookieId)?.travellerId;
      if (travellerId !== undefined) yield { ...pair, travellerId };
    }
  }

  /** Why two cookies are, or are not, one traveller, as of the last `settle`. */
  verdict(cookieId: string, otherCookieId: string): Verdict {
    const { travellers } = this;
    const [a, b] = this.cookies.known([cookieId, otherCookieId]);
    const membership = this.membership(cookieId);
    if (b === undefined || membership === undefined) return { kind: 'apart', reason: 'unknown_cookie' };
    const retraced = a !== b && travellers.of(a) === travellers.of(b) ? this.retrace(a, b) : undefined;
    const pair = this.published.between(a, b) ?? retraced?.link;
    if (pair) {
      return {
        kind: 'linked',
        travellerId: membership.travellerId,
        probability: pair.probability,
        source: pair.source,
        basis: pair.basis,
        steps: endingAt(pair.probability, retraced?.steps),
      };
    }
    return this.whyApart(a, b);
  }

  /** A cookie's candidates by their final probability, best first. The linker keeps only the hopeful ones itself. */
  ranked({ cookieId, candidates }: Pick<Shortlist, 'cookieId' | 'candidates'>): Ranked[] {
    const { graph, judge, travellerOf } = this;
    const { table } = this.published;
    const cookie = this.cookies.find(cookieId);
    if (!this.cookies.isKnown(cookie)) return [];
    const links = table
      .rowsOf(cookie)
      .map((row) => ({ other: table.otherIn(row, cookie), probability: table.get(row).probability }));
    return rank(cookie, links, candidates, { graph, judge, travellerOf });
  }

  private whyApart(a: Cookie, b: Cookie): Verdict {
    const { graph, judge, cookies } = this;
    const [first, second] = [a, b].map(this.travellerOf);
    const guard = cookies.setAside(a) ?? cookies.setAside(b) ?? guardAgainst(first, second, this.rules);
    if (guard === 'different_logins' && !graph.isOpen(a) && !graph.isOpen(b))
      return { kind: 'apart', reason: guard, probability: 0, steps: [{ kind: guard, probability: 0 }] };
    const known = [judge.knownGroupOf(a), judge.knownGroupOf(b)] as const;
    const probability = judge.probability(...known);
    const odds = probability > 0 && { probability, steps: this.stepsBetween(known, a, b) };
    if (guard !== undefined) return { kind: 'apart', reason: guard, ...odds };
    if (graph.screen.crowdOf(a) ?? graph.screen.crowdOf(b)) return { kind: 'apart', reason: 'crowd' };
    if (!odds) return { kind: 'apart', reason: 'not_a_candidate' };
    if (probability < this.threshold) return { kind: 'apart', reason: 'low_probability', ...odds };
    return { kind: 'apart', reason: 'weak_link', ...odds, wholes: judge.probability(first, second) };
  }

  /** Merges are not kept, since grouping the same cookies again gives the same ones. */
  private retrace(a: Cookie, b: Cookie): { link: Link; steps: Step[] } | undefined {
    const { groups, merges } = groupAround(a, this.rules);
    if (!groups.some((group) => group.includes(a) && group.includes(b))) return undefined;
    const link = linkBetween(a, b, merges, this.graph, this.rules);
    const merge = mergeOf(a, b, merges);
    if (link.basis !== 'behaviour' || merge === undefined)
      return { link, steps: [{ kind: 'known', probability: link.probability }] };
    return { link, steps: this.stepsBetween([merge.first, merge.second], a, b) };
  }

  private stepsBetween(groups: readonly [Group, Group], a: Cookie, b: Cookie): Step[] {
    const { graph, judge, model } = this;
    return stepsBetween(groups, [a, b].map(this.cookies.idOf), { graph, judge, model });
  }

  private replace(cookie: Cookie, shortlist: Shortlist | undefined): void {
    const before = this.cookies.identifiers.allOf(cookie);
    this.graph.replace(cookie, shortlist, this.touched);
    this.identifiers.note(cookie, before, this.touched);
    this.forget();
  }

  /** Drops what was worked out from the graph and the travellers. */
  private forget(): void {
    this.judge.forget();
    if (this.groups.size > 0) this.groups.clear();
  }

  /** Only the default method lists all of a cookie's likely partners, so only it can find that a login has none. */
  private expectRecall(): void {
    this.graph.screen.expectRecall(this.model.prior ? this.model.quality.recall : 0);
  }

  private noticeGrowth(): void {
    const share = shareHeld(this.cookies.size, this.model.trainedOn.cookies);
    if (share === this.shareHeld) return;
    this.shareHeld = share;
    this.judge = new Judge(this.graph, this.model, share);
    for (const cookie of this.cookies.all()) this.touched.add(cookie);
  }

  private readonly travellerOf = (cookie: Cookie): Group => {
    const { travellers, cookies } = this;
    const traveller = travellers.of(cookie);
    if (travellers.sizeOf(traveller) < 2)
      return this.graph.isOpen(cookie) ? this.judge.knownGroupOf(cookie) : [cookie];
    let group = this.groups.get(traveller);
    if (group === undefined) {
      if (this.groups.size >= MOST_CACHED_TRAVELLERS) this.groups.clear();
      group = travellers.cookiesOf(traveller).filter(cookies.isKnown).sort(cookies.byAge);
      this.groups.set(traveller, group);
    }
    return group;
  };

  private groupingRules(): GroupingRules {
    const { graph, cookies, rulings, identifiers, settings } = this;
    // An identifier that is right less often than the user asks for is mere evidence.
    const leastCertainty = settings.precision ?? settings.threshold ?? 0;
    return {
      maxCookies: settings.maxTravellerCookies,
      cookies,
      knownLogin: (cookie) => graph.knownLogin(cookie),
      ruled: (cookie, kind) => (rulings.isEmpty ? NONE : ruledWith(cookie, kind, rulings, cookies)),
      siblings: (cookie) => this.judge.knownGroupOf(cookie),
      proven: (cookie) =>
        identifiers.proven(cookie).filter((other) => identifiers.certainty(cookie, other) >= leastCertainty),
      certainty: (a, b) => identifiers.certainty(a, b),
      likely: (cookie) => this.judge.likely(cookie, this.threshold),
      probability: (first, second) => this.judge.probability(first, second),
      threshold: () => this.threshold,
    };
  }

  private regroupAround(seed: Cookie, changes: Changes): void {
    const { travellers, published } = this;
    if (!this.cookies.isKnown(seed)) return;
    // The travellers of before are grouped again too, since they may have come apart.
    const { groups, merges } = groupAround(seed, this.rules, this.travellerOf);
    travellers.regroup(groups, changes.memberships);
    if (this.groups.size > 0) this.groups.clear();
    const mergesByTraveller = new Map<number, Merge[]>();
    for (const merge of merges) append(mergesByTraveller, travellers.of(merge.first[0]), merge);
    for (const group of groups) {
      const traveller = travellers.of(group[0]);
      for (const cookie of group) {
        this.queue.drop(cookie);
        published.retractOutside(cookie, (other) => travellers.of(other) === traveller, changes);
      }
      for (const link of linksWithin(group, mergesByTraveller.get(traveller) ?? [], this.graph, this.rules))
        published.affirm(link, this.threshold, changes);
    }
  }
}
