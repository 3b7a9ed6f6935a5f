import type { LinkingModel } from './part.js';
import { AS_IT_IS, type Calibration, calibrated, uncalibrated } from '../support/ml/calibration.js';
import type { Shortlist } from '../scoring/scorer.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { CrowdKind, Screening } from './crowds/screen.js';
import { Beliefs } from './rescoring/beliefs.js';
import { type RulingChange, Rulings } from './clustering/rulings.js';
import type { Changes, Membership, Pair, Step, Verdict } from './decisions.js';
import { byAge, CandidateGraph, type Cookie } from './graph.js';
import {
  type Group,
  groupCookies,
  type GroupingRules,
  guardAgainst,
  linkage,
} from './clustering/grouping.js';
import { rulesFor, withGuest } from './guest.js';
import { Identifiers } from './identifiers.js';
import { judgeOf, mostLiftIn } from './rescoring/judge.js';
import { isWithheld, operatingPoint } from './operating-point.js';
import { type Merge, pairBetween, pairsWithin } from './clustering/pairs.js';
import { PublishedPairs } from './published-pairs.js';
import { rank, type Ranked } from './rescoring/ranking.js';
import { endingAt, type Knowledge, stepsApart, stepsToLink } from './steps.js';
import { type PublishedMembership, Travellers } from './clustering/travellers.js';

/** Only the default method lists all of a cookie's likely partners, so only it can find that a login has none. */
export function recallOf(model: LinkingModel): number {
  return model.rivals ? model.quality.recall : 0;
}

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
  protected readonly graph: CandidateGraph;
  protected readonly beliefs: Beliefs;
  protected readonly rulings = new Rulings();
  protected readonly identifiers: Identifiers;
  protected readonly travellers: Travellers;
  protected readonly published: PublishedPairs;
  protected readonly rules: GroupingRules;
  private touched = new Set<Cookie>();
  private mostLift: number = Infinity;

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
    this.beliefs = new Beliefs(this.graph, judgeOf(model));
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
    this.beliefs.judge = judgeOf(model, this.mostLift);
    this.rules.threshold = this.leastStrength();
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
    const { touched } = this;
    this.touched = new Set();
    const seeds = this.beliefs.revise(touched, this.rules.threshold);
    for (const cookie of touched) {
      if (cookie.shortlist !== undefined) continue;
      for (const other of this.known(this.travellers.companions(cookie.id))) seeds.add(other);
      this.published.retractOutside(cookie.id, new Set(), changes);
      if (this.travellers.remove(cookie.id)) changes.removed.push(cookie.id);
      this.graph.discardIfUnused(cookie);
    }
    this.travellers.passOn((a, b) => byAge(this.graph.ensure(a), this.graph.ensure(b)));

    const reached = new Set<Cookie>();
    for (const seed of seeds) {
      if (reached.has(seed) || seed.shortlist === undefined) continue;
      const { groups, merges } = this.groupAround(seed, reached, this.rules);
      for (const change of this.travellers.regroup(groups)) changes.memberships.push(change);
      for (const group of groups) this.publish(group, merges, changes);
    }
    for (const change of this.travellers.restate()) changes.memberships.push(change);
    return changes;
  }

  /**
   * The pairs that a cookie with this shortlist would get, were the threshold no higher than `minProbability`.
   * Nothing changes, and no later decision is different for it.
   */
  foresee(shortlist: Shortlist, minProbability: number = 1): Pair[] {
    const { beliefs } = this;
    const threshold = this.thresholdFor(minProbability);
    return this.withGuest(shortlist, (guest) => {
      const reached = new Set(this.known([guest.id]));
      const { groups, merges } = this.groupAround(
        guest,
        reached,
        rulesFor(guest, this.rules, beliefs, threshold),
      );
      const pairs = this.pairsIn(groups.find((group) => group.includes(guest)) ?? [], merges);
      return pairs.filter((pair) => pair.cookieId === guest.id || pair.matchedCookieId === guest.id);
    });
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
    const strength = this.beliefs.probability(a, b);
    const probability = strength && calibrated(this.calibration, strength);
    const [first, second] = [a, b].map(({ id }) => this.known(this.travellers.companions(id)));
    const guard = a.shortlist?.setAside ?? b.shortlist?.setAside ?? guardAgainst(first, second, this.rules);
    const steps = stepsApart(a, b, [...first, ...second], this.knowledge);
    if (guard !== undefined) return { kind: 'apart', reason: guard, probability, steps };
    if (a.crowd ?? b.crowd) return { kind: 'apart', reason: 'crowd' };
    if (strength === undefined) return { kind: 'apart', reason: 'not_a_candidate' };
    if (strength < this.rules.threshold)
      return { kind: 'apart', reason: 'low_probability', probability, steps };
    const wholes = calibrated(this.calibration, this.strengthOf(first, second, 'behaviour'));
    return { kind: 'apart', reason: 'weak_link', probability, wholes, steps };
  }

  /** A cookie's candidates by their final probability, best first. */
  ranked(cookieId: string): Ranked[] {
    const [cookie] = this.known([cookieId]);
    const companions = this.known(this.travellers.companions(cookieId));
    return cookie ? rank(cookie, companions, this.graph, this.beliefs, this.model) : [];
  }

  protected withGuest<Result>(shortlist: Shortlist, visit: (guest: Cookie) => Result): Result {
    return withGuest(shortlist, this.graph, this.beliefs, (guest) => this.crowdOf(guest), visit);
  }

  protected crowdOf(guest: Cookie): CrowdKind | undefined {
    return this.graph.screen.crowdOf(guest);
  }

  protected thresholdFor(minProbability: number): number {
    if (isWithheld(this.model, this.settings)) return this.rules.threshold;
    return Math.min(this.rules.threshold, uncalibrated(this.calibration, minProbability));
  }

  /** Merges are not kept, since grouping the same cookies again gives the same ones. */
  private retrace(a: Cookie, b: Cookie): { pair: Pair; steps: Step[] } | undefined {
    const { groups, merges } = this.groupAround(a, new Set(), this.rules);
    const group = groups.find((cookies) => cookies.includes(a)) ?? [];
    if (!group.includes(b)) return undefined;
    const pair = pairBetween(a, b, merges, this.knowledge, this.rulings);
    return { pair, steps: stepsToLink(pair, group, merges, this.knowledge) };
  }

  private get knowledge(): Knowledge {
    return { graph: this.graph, beliefs: this.beliefs, calibration: this.model.calibration };
  }

  private replace(cookie: Cookie, shortlist: Shortlist | undefined): void {
    const before = cookie.shortlist?.identifiers;
    this.graph.replace(cookie, shortlist, this.touched);
    this.identifiers.note(cookie, before, this.touched);
  }

  private strengthOf(first: Group, second: Group, basis: Merge['basis']): number {
    if (basis === 'behaviour') return linkage(first, second, (a, b) => this.beliefs.probability(a, b) ?? 0);
    return Math.max(...first.flatMap((a) => second.map((b) => this.identifiers.certainty(a, b))));
  }

  private expectRecall(): void {
    this.graph.screen.expectRecall(recallOf(this.model));
  }

  /** An identifier that is right less often than the user asks for is mere evidence. */
  private get leastCertainty(): number {
    return this.settings.precision ?? this.settings.threshold ?? 0;
  }

  private get calibration(): Calibration {
    return this.model.calibration ?? AS_IT_IS;
  }

  /** The threshold as clustering meets it, before calibration. */
  private leastStrength(): number {
    return uncalibrated(this.calibration, operatingPoint(this.model, this.settings).threshold);
  }

  private noticeGrowth(): void {
    const mostLift = mostLiftIn(this.graph.size, this.model);
    if (mostLift === this.mostLift) return;
    this.mostLift = mostLift;
    this.beliefs.judge = judgeOf(this.model, this.mostLift);
    for (const cookie of this.graph.all()) this.touched.add(cookie);
  }

  private known(cookieIds: readonly string[]): Cookie[] {
    return cookieIds.flatMap((id) => {
      const cookie = this.graph.get(id);
      return cookie?.shortlist ? [cookie] : [];
    });
  }

  private groupingRules(): GroupingRules {
    const { graph, beliefs, rulings } = this;
    const rules: GroupingRules = {
      maxCookies: this.settings.maxTravellerCookies,
      threshold: this.leastStrength(),
      rulings,
      knownLogin: (cookie) => graph.knownLogin(cookie),
      ruled: (cookie) =>
        cookie.linkable ? this.known(rulings.of(cookie.id, 'link')).filter(({ linkable }) => linkable) : [],
      siblings: (cookie) => {
        const login = graph.knownLogin(cookie);
        return login === undefined ? [] : graph.withLogin(login);
      },
      proven: (cookie) => {
        const { identifiers } = this;
        return identifiers
          .proven(cookie)
          .filter((other) => identifiers.certainty(cookie, other) >= this.leastCertainty);
      },
      likely: (cookie) => beliefs.likely(cookie, rules.threshold),
      strength: (a, b) => beliefs.probability(a, b) ?? 0,
    };
    return rules;
  }

  protected groupAround(
    seed: Cookie,
    reached: Set<Cookie>,
    rules: GroupingRules,
  ): { groups: Group[]; merges: Merge[] } {
    const merges: Merge[] = [];
    const onMerge = (first: Group, second: Group, basis: Merge['basis']): unknown =>
      merges.push({ first, second, basis, strength: this.strengthOf(first, second, basis) });
    return { groups: groupCookies(this.neighbourhood(seed, reached, rules), rules, onMerge), merges };
  }

  /** All that is connected to the seed, by likely links now or by the travellers of before. */
  private neighbourhood(seed: Cookie, reached: Set<Cookie>, rules: GroupingRules): Cookie[] {
    const cookies = [seed];
    reached.add(seed);
    // A traveller and a login are each read once, however many cookies they have.
    const read = new Set<unknown>();
    const isNew = (list: unknown): boolean => !read.has(list) && Boolean(read.add(list));
    for (const cookie of cookies) {
      const companions = this.travellers.companions(cookie.id);
      const before = isNew(companions) ? this.known(companions) : [];
      for (const others of [
        rules.likely(cookie),
        isNew(cookie.siblings) ? rules.siblings(cookie) : [],
        rules.ruled(cookie),
        rules.proven(cookie),
        before,
      ]) {
        for (const other of others) {
          if (!reached.has(other)) cookies.push(other);
          reached.add(other);
        }
      }
    }
    return cookies;
  }

  protected publish(group: Group, merges: Merge[], changes: Changes): void {
    const ids = new Set(group.map(({ id }) => id));
    for (const id of ids) this.published.retractOutside(id, ids, changes);
    const threshold = calibrated(this.calibration, this.rules.threshold);
    for (const pair of this.pairsIn(group, merges)) this.published.affirm(pair, threshold, changes);
  }

  private pairsIn(group: Group, merges: Merge[]): Pair[] {
    return group.length === 1 ? [] : pairsWithin(group, merges, this.knowledge, this.rulings);
  }
}
