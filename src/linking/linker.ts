import type { Shortlist } from '../scoring/scorer.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import { groupAround, type GroupingRules, guardAgainst, isAtCap, type Merge } from './clustering/grouping.js';
import { mergeOf, pairBetween, pairsWithin } from './clustering/pairs.js';
import { type RulingChange, Rulings } from './clustering/rulings.js';
import { type PublishedMembership, Travellers } from './clustering/travellers.js';
import type { Screening } from './crowds/screen.js';
import type { Changes, Membership, Pair, Step, Verdict } from './decisions.js';
import { byAge, CandidateGraph, type Cookie, type Group } from './graph.js';
import { rulesFor, withGuest } from './guest.js';
import { Identifiers } from './identifiers.js';
import { isWithheld, operatingPoint } from './operating-point.js';
import type { LinkingModel } from './part.js';
import { Judge } from './people/judge.js';
import { shareHeld } from './people/prior.js';
import { rank, type Ranked } from './people/ranking.js';
import { PublishedPairs } from './published-pairs.js';
import { endingAt, stepsBetween } from './steps.js';

const MOST_CACHED_TRAVELLERS = 20_000;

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
  private readonly graph: CandidateGraph;
  private readonly rulings = new Rulings();
  private readonly identifiers: Identifiers;
  private readonly travellers: Travellers;
  private readonly published: PublishedPairs;
  private readonly rules: GroupingRules;
  /** The cookies of travellers that were lately asked for, by their lists of ids. */
  private readonly groups = new Map<readonly string[], Group>();
  private touched = new Set<Cookie>();
  private judge: Judge;
  private threshold: number;
  private shareHeld = 1;

  constructor(
    private model: LinkingModel,
    private readonly settings: LinkingSettings,
    published: Published = { pairs: [], memberships: [] },
  ) {
    const pairs = [...published.pairs];
    const memberships = [...published.memberships];
    this.graph = new CandidateGraph(settings.maxTravellerCookies);
    this.expectRecall();
    this.identifiers = new Identifiers(settings.identifierTypes);
    this.identifiers.useLearnt(model.proofTypes, this.touched);
    this.judge = new Judge(this.graph, model);
    this.threshold = operatingPoint(model, settings).threshold;
    this.travellers = new Travellers(memberships);
    this.published = new PublishedPairs(pairs);
    this.rules = this.groupingRules();
    for (const { cookieId } of memberships) this.touched.add(this.graph.ensure(cookieId));
    for (const { cookieId, matchedCookieId } of pairs)
      for (const id of [cookieId, matchedCookieId]) this.touched.add(this.graph.ensure(id));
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
    this.replace(this.graph.ensure(shortlist.cookieId), shortlist);
  }

  remove(cookieId: string): void {
    const cookie = this.graph.get(cookieId);
    if (cookie) this.replace(cookie, undefined);
  }

  /** Removes a cookie and all that stems from it: its scores, its rulings, and any traveller id made from its id. */
  erase(cookieId: string): void {
    this.remove(cookieId);
    this.rulings.erase(cookieId);
    for (const other of Array.from(this.graph.get(cookieId)?.listedBy?.keys() ?? [])) {
      const shortlist = other.shortlist as Shortlist;
      this.update({
        ...shortlist,
        candidates: shortlist.candidates.filter((one) => one.cookieId !== cookieId),
      });
    }
    for (const cookie of this.known(this.travellers.retire(cookieId))) this.touched.add(cookie);
  }

  rule(ruling: RulingChange): void {
    this.rulings.set(ruling);
    for (const cookie of this.known([ruling.cookieId, ruling.otherCookieId])) this.touched.add(cookie);
  }

  /** Decides again around all that changed, and returns the difference from the last time. */
  settle(): Changes {
    const changes: Changes = { matches: [], retractions: [], memberships: [], removed: [] };
    this.noticeGrowth();
    this.graph.screenCookies(this.touched);
    this.forget();
    const seeds = this.touched;
    this.touched = new Set();
    for (const cookie of seeds) {
      if (cookie.shortlist !== undefined) continue;
      for (const other of this.known(this.travellers.companions(cookie.id))) seeds.add(other);
      this.published.retractOutside(cookie.id, new Set(), changes);
      if (this.travellers.remove(cookie.id)) changes.removed.push(cookie.id);
      this.graph.discardIfUnused(cookie);
    }
    this.travellers.passOn((a, b) => byAge(this.graph.ensure(a), this.graph.ensure(b)));

    for (const seed of seeds) {
      if (seed.shortlist === undefined) continue;
      // The travellers of before are grouped again too, since they may have come apart.
      const { groups, merges } = groupAround(seed, this.rules, (cookie) => this.travellerOf(cookie));
      for (const change of this.travellers.regroup(groups)) changes.memberships.push(change);
      for (const group of groups) {
        for (const cookie of group) seeds.delete(cookie);
        this.publish(group, merges, changes);
      }
    }
    this.forget();
    for (const change of this.travellers.restate()) changes.memberships.push(change);
    return changes;
  }

  /**
   * The pairs that a cookie with this shortlist would get, were the threshold no higher than `minProbability`.
   * Nothing changes, and no later decision is different for it.
   */
  foresee(shortlist: Shortlist, minProbability: number = 1): Pair[] {
    const threshold = Math.min(this.threshold, isWithheld(this.model, this.settings) ? 1 : minProbability);
    this.forget();
    try {
      return withGuest(shortlist, this.graph, (guest) => {
        const suitors = this.judge.likely(guest, threshold);
        const { groups, merges } = groupAround(guest, rulesFor(guest, suitors, threshold, this.rules));
        return (groups.find((group) => group.includes(guest)) ?? [])
          .filter((other) => other !== guest)
          .map((other) => pairBetween(guest, other, merges, this.graph, this.rulings));
      });
    } finally {
      this.forget();
    }
  }

  /** The crowds and distrusted logins, as of the last `settle`. */
  get screening(): Screening {
    return { ...this.graph.screen.findings, distrustedIdentifiers: this.identifiers.distrusted };
  }

  membership(cookieId: string): Membership | undefined {
    return this.travellers.membership(cookieId);
  }

  members(travellerId: string): string[] {
    return this.travellers.members(travellerId);
  }

  /** Whether a traveller has as many cookies as the cap allows. */
  isAtCap(travellerId: string): boolean {
    return isAtCap(this.known(this.members(travellerId)), this.rules);
  }

  pairsOf(cookieId: string): Pair[] {
    return this.published.of(cookieId);
  }

  /** Every link, once, with its traveller. */
  *links(): Generator<Pair & { travellerId: string }> {
    for (const { id } of this.graph.all()) {
      const travellerId = this.membership(id)?.travellerId;
      if (travellerId === undefined) continue;
      for (const pair of this.pairsOf(id)) if (pair.cookieId === id) yield { ...pair, travellerId };
    }
  }

  /** Why two cookies are, or are not, one traveller, as of the last `settle`. */
  verdict(cookieId: string, otherCookieId: string): Verdict {
    const [a, b] = this.known([cookieId, otherCookieId]);
    const membership = this.membership(cookieId);
    if (b === undefined || membership === undefined) return { kind: 'apart', reason: 'unknown_cookie' };
    const isTogether = a !== b && membership.travellerId === this.membership(b.id)?.travellerId;
    const retraced = isTogether ? this.retrace(a, b) : undefined;
    const pair = this.published.between(a.id, b.id) ?? retraced?.pair;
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

  /** A cookie's candidates by their final probability, best first. */
  ranked(cookieId: string): Ranked[] {
    const [cookie] = this.known([cookieId]);
    if (cookie === undefined) return [];
    const links = this.pairsOf(cookieId).map((pair) => ({
      cookieId: pair.cookieId === cookieId ? pair.matchedCookieId : pair.cookieId,
      probability: pair.probability,
    }));
    return rank(cookie, links, (other) => this.travellerOf(other), this.graph, this.judge);
  }

  private whyApart(a: Cookie, b: Cookie): Verdict {
    const { graph, judge } = this;
    const [first, second] = [a, b].map((cookie) => this.travellerOf(cookie));
    const guard = a.shortlist?.setAside ?? b.shortlist?.setAside ?? guardAgainst(first, second, this.rules);
    if (guard === 'different_logins' && !graph.isOpen(a) && !graph.isOpen(b))
      return { kind: 'apart', reason: guard, probability: 0, steps: [{ kind: guard, probability: 0 }] };
    const known = [judge.knownGroupOf(a), judge.knownGroupOf(b)] as const;
    const probability = judge.probability(...known);
    const odds = probability > 0 && { probability, steps: this.stepsBetween(known, a, b) };
    if (guard !== undefined) return { kind: 'apart', reason: guard, ...odds };
    if (a.crowd ?? b.crowd) return { kind: 'apart', reason: 'crowd' };
    if (!odds) return { kind: 'apart', reason: 'not_a_candidate' };
    if (probability < this.threshold) return { kind: 'apart', reason: 'low_probability', ...odds };
    return { kind: 'apart', reason: 'weak_link', ...odds, wholes: judge.probability(first, second) };
  }

  /** Merges are not kept, since grouping the same cookies again gives the same ones. */
  private retrace(a: Cookie, b: Cookie): { pair: Pair; steps: Step[] } | undefined {
    const { groups, merges } = groupAround(a, this.rules);
    if (!groups.some((group) => group.includes(a) && group.includes(b))) return undefined;
    const pair = pairBetween(a, b, merges, this.graph, this.rulings);
    const merge = mergeOf(a, b, merges);
    if (pair.basis !== 'behaviour' || merge === undefined)
      return { pair, steps: [{ kind: 'known', probability: pair.probability }] };
    return { pair, steps: this.stepsBetween([merge.first, merge.second], a, b) };
  }

  private stepsBetween(groups: readonly [Group, Group], a: Cookie, b: Cookie): Step[] {
    return stepsBetween(groups, [a.id, b.id], { graph: this.graph, judge: this.judge, model: this.model });
  }

  private replace(cookie: Cookie, shortlist: Shortlist | undefined): void {
    const before = cookie.shortlist?.identifiers;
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
    const share = shareHeld(this.graph.size, this.model.trainedOn.cookies);
    if (share === this.shareHeld) return;
    this.shareHeld = share;
    this.judge = new Judge(this.graph, this.model, share);
    for (const cookie of this.graph.all()) this.touched.add(cookie);
  }

  private known(cookieIds: readonly string[]): Cookie[] {
    return cookieIds.flatMap((id) => {
      const cookie = this.graph.get(id);
      return cookie?.shortlist ? [cookie] : [];
    });
  }

  private travellerOf(cookie: Cookie): Group {
    const companions = this.travellers.companions(cookie.id);
    if (companions.length < 2) return this.graph.isOpen(cookie) ? this.judge.knownGroupOf(cookie) : [cookie];
    let group = this.groups.get(companions);
    if (group === undefined) {
      if (this.groups.size >= MOST_CACHED_TRAVELLERS) this.groups.clear();
      this.groups.set(companions, (group = this.known(companions).sort(byAge)));
    }
    return group;
  }

  private groupingRules(): GroupingRules {
    const { graph, rulings, identifiers, settings } = this;
    // An identifier that is right less often than the user asks for is mere evidence.
    const leastCertainty = settings.precision ?? settings.threshold ?? 0;
    return {
      maxCookies: settings.maxTravellerCookies,
      rulings,
      knownLogin: (cookie) => graph.knownLogin(cookie),
      ruled: (cookie) =>
        cookie.linkable ? this.known(rulings.of(cookie.id, 'link')).filter(({ linkable }) => linkable) : [],
      siblings: (cookie) => this.judge.knownGroupOf(cookie),
      proven: (cookie) =>
        identifiers.proven(cookie).filter((other) => identifiers.certainty(cookie, other) >= leastCertainty),
      certainty: (a, b) => identifiers.certainty(a, b),
      likely: (cookie) => this.judge.likely(cookie, this.threshold),
      probability: (first, second) => this.judge.probability(first, second),
      threshold: () => this.threshold,
    };
  }

  private publish(group: Group, merges: Merge[], changes: Changes): void {
    const ids = new Set(group.map(({ id }) => id));
    for (const id of ids) this.published.retractOutside(id, ids, changes);
    if (group.length === 1) return;
    for (const pair of pairsWithin(group, merges, this.graph, this.rulings))
      this.published.affirm(pair, this.threshold, changes);
  }
}
