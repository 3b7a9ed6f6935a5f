import { type Candidate, SCORE_FLOOR, type Shortlist } from '../../matching/scorer.js';
import { identifierType } from '../../profiles/identifiers.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import { identifierRules } from '../../settings/identifier-types.js';
import { travellerIdsFrom } from '../clustering/travellers.js';
import { countArrival } from '../crowds/bursts.js';
import { CrowdRules, sumOf } from '../crowds/screen.js';
import {
  type CookieRow,
  type Facts,
  factsLine,
  listerText,
  type Origin,
  parseLister,
  SCORE_UNITS,
} from './cookie-row.js';
import { ALL_LOOKS, type Draft, recount } from './draft.js';
import { STIRRED } from './reach.js';

/** A cookie's latest shortlist. Undefined withdraws it. */
export type Arrival = { shortlist: Shortlist; origin: Origin } | undefined;

/** A cookie that was anonymous, with its new login and how many other cookies had that. */
export interface SignIn {
  cookieId: string;
  login: string;
  others: number;
}

/** A candidate that is new on a shortlist, gone from it, or scored anew. */
interface Move {
  cookieId: string;
  before?: Candidate;
  after?: Candidate;
}

function linkable(facts: Facts | undefined): Facts | undefined {
  return facts?.setAside === undefined ? facts : undefined;
}

function movesBetween(before: readonly Candidate[], after: readonly Candidate[]): Move[] {
  const moves = new Map<string, Move>();
  for (const one of before) moves.set(one.cookieId, { cookieId: one.cookieId, before: one });
  for (const one of after)
    moves.set(one.cookieId, { cookieId: one.cookieId, before: moves.get(one.cookieId)?.before, after: one });
  return [...moves.values()].filter(
    (move) => move.before?.score !== move.after?.score || move.before?.events !== move.after?.events,
  );
}

function isNotable({ before, after }: Move): boolean {
  if (before && after && before.events !== after.events) return true;
  return Math.abs((before?.score ?? SCORE_FLOOR) - (after?.score ?? SCORE_FLOOR)) >= STIRRED.move;
}

/** Puts shortlists and erasures into the tables, and notes what must follow from them. */
export class Intake {
  /** The cookies to decide again soon. Fainter effects are left to a sweep. */
  readonly stirred = new Set<string>();
  /** The cookies whose shortlists, as they came, name one that has left or been erased. */
  readonly outdated = new Set<string>();
  readonly signIns: SignIn[] = [];
  private readonly crowds: CrowdRules;

  constructor(
    private readonly draft: Draft,
    private readonly settings: LinkingSettings,
    private readonly isErased: (cookieId: string) => boolean,
  ) {
    this.crowds = new CrowdRules(settings.maxTravellerCookies);
  }

  async store(arrivals: ReadonlyMap<string, Arrival>): Promise<void> {
    const { cookies, logins, identifiers, looks, listers } = this.draft;
    await cookies.load(arrivals.keys());
    const changes = Array.from(arrivals, ([cookieId, given]) => {
      const arrival = this.isErased(cookieId) ? undefined : given;
      const row = cookies.get(cookieId);
      const candidates = arrival ? this.hopeful(cookieId, arrival.shortlist) : [];
      const isNews =
        JSON.stringify(row.facts && factsLine(row.facts)) !==
        JSON.stringify(arrival && factsLine(arrival.shortlist));
      return {
        cookieId,
        arrival,
        row,
        candidates,
        isNews,
        moves: movesBetween(row.list.candidates, candidates),
      };
    });
    const news = changes.filter(({ isNews }) => isNews);
    const facts = news.flatMap(({ row, arrival }) => [row.facts ?? [], arrival?.shortlist ?? []].flat());
    await Promise.all([
      cookies.load(changes.flatMap(({ moves }) => moves.map(({ cookieId }) => cookieId))),
      logins.load(facts.flatMap(({ login }) => login ?? [])),
      identifiers.load(facts.flatMap((one) => one.identifiers ?? [])),
      looks.load(facts.flatMap(({ look }) => (look === undefined ? [] : [ALL_LOOKS, String(look)]))),
    ]);

    const changed = { logins: new Set<string>(), tokens: new Set<string>() };
    for (const { cookieId, arrival, row, candidates, isNews, moves } of changes) {
      if (row.list.origin?.verified !== arrival?.origin.verified) this.stirred.add(cookieId);
      if (isNews) this.replaceFacts(cookieId, arrival?.shortlist, changed);
      cookies.edit(cookieId).list = { candidates, origin: arrival?.origin };
      row.ownSum = sumOf(candidates);
      for (const move of moves) this.relist(cookieId, move);
    }
    for (const { cookieId, moves } of changes)
      if (moves.some((move) => move.after && cookies.get(move.cookieId).hasLeft)) this.outdated.add(cookieId);

    const left = news.flatMap(({ cookieId, arrival }) => (arrival ? [] : cookieId));
    await Promise.all([
      listers.load(left, (id) => cookies.get(id)),
      this.stirHolders(changed),
      this.noteLeft(arrivals),
    ]);
    for (const cookieId of left) for (const lister of this.listersOf(cookieId)) this.outdated.add(lister);
  }

  /** Takes the cookies out of every shortlist, and retires the traveller ids made from them. `isErased` must know them. */
  async erase(cookieIds: readonly string[]): Promise<void> {
    const { cookies, listers } = this.draft;
    await cookies.load(cookieIds);
    await listers.load(cookieIds, (id) => cookies.get(id));
    const others = new Set(cookieIds.flatMap((cookieId) => this.listersOf(cookieId)));
    await cookies.load(others);
    const arrivals = new Map<string, Arrival>(cookieIds.map((cookieId) => [cookieId, undefined]));
    for (const cookieId of others) {
      const { facts, list } = cookies.get(cookieId);
      if (facts && list.origin)
        arrivals.set(cookieId, {
          shortlist: { ...facts, cookieId, candidates: list.candidates },
          origin: list.origin,
        });
    }
    await this.store(arrivals);
    await this.retire(cookieIds.flatMap(travellerIdsFrom));
  }

  private listersOf(cookieId: string): string[] {
    const { cookies, listers } = this.draft;
    return listers.all(cookieId, cookies.get(cookieId)).map((text) => parseLister(text).cookieId);
  }

  private hopeful(own: string, { candidates }: Shortlist): Candidate[] {
    const kept = new Map<string, Candidate>();
    for (const candidate of candidates) {
      if (this.isErased(candidate.cookieId)) this.outdated.add(own);
      else if (candidate.score >= SCORE_FLOOR && candidate.cookieId !== own)
        kept.set(candidate.cookieId, candidate);
    }
    return [...kept.values()];
  }

  private relist(listerId: string, move: Move): void {
    const { cookies, listers } = this.draft;
    const { cookieId, before, after } = move;
    const row = cookies.edit(cookieId);
    const wasKnot = this.isKnot(row);
    if (before) listers.remove(cookieId, row, listerText(listerId, before));
    if (after) listers.add(cookieId, row, listerText(listerId, after));
    row.listedSum +=
      Math.round((after?.score ?? 0) * SCORE_UNITS) - Math.round((before?.score ?? 0) * SCORE_UNITS);
    if (wasKnot !== this.isKnot(row)) this.stirred.add(cookieId);
    if (!isNotable(move)) return;
    this.stirred.add(listerId);
    if (Math.max(before?.score ?? 0, after?.score ?? 0) >= STIRRED.score) this.stirred.add(cookieId);
  }

  private isKnot({ ownSum, listedSum }: CookieRow): boolean {
    return this.crowds.isKnot(ownSum, listedSum / SCORE_UNITS);
  }

  private replaceFacts(
    cookieId: string,
    after: Facts | undefined,
    changed: Record<'logins' | 'tokens', Set<string>>,
  ): void {
    const { cookies, logins, identifiers, totals } = this.draft;
    const row = cookies.edit(cookieId);
    const before = row.facts;
    row.facts = after;
    row.hasLeft = after === undefined;
    totals.cookies += Number(after !== undefined) - Number(before !== undefined);
    if (after === undefined) recount(totals.screening.crowdCookies, row, undefined);
    this.countArrival(before, -1);
    this.countArrival(after, +1);

    const [was, is] = [linkable(before), linkable(after)];
    if (was?.login !== is?.login) {
      if (was && was.login === undefined && is?.login !== undefined)
        this.signIns.push({ cookieId, login: is.login, others: logins.get(is.login).count });
      if (was?.login !== undefined) logins.remove(was.login, cookieId);
      if (is?.login !== undefined) logins.add(is.login, cookieId);
      for (const login of [was?.login, is?.login]) if (login !== undefined) changed.logins.add(login);
    }
    const [had, has] = [new Set(was?.identifiers), new Set(is?.identifiers)];
    for (const token of new Set([...had, ...has])) {
      if (!has.has(token)) identifiers.remove(token, cookieId);
      if (!had.has(token)) identifiers.add(token, cookieId);
      if (had.has(token) !== has.has(token) || was?.login !== is?.login) changed.tokens.add(token);
    }

    this.stirred.add(cookieId);
    if (this.isKnot(row)) return;
    for (const lister of row.first.map(parseLister))
      if (lister.score >= STIRRED.score) this.stirred.add(lister.cookieId);
  }

  private countArrival(facts: Facts | undefined, step: number): void {
    if (facts?.look === undefined) return;
    for (const key of [ALL_LOOKS, String(facts.look)]) {
      const row = this.draft.looks.edit(key);
      row.size += step;
      countArrival(row.counts, facts.firstSeen, step);
    }
  }

  /** One more holder of a login or an identifier matters to the others only until it has far too many. */
  private async stirHolders(changed: Record<'logins' | 'tokens', Set<string>>): Promise<void> {
    const { logins, identifiers } = this.draft;
    const ruleOf = identifierRules(this.settings.identifierTypes);
    const few = [
      [
        logins,
        [...changed.logins].filter((login) => logins.get(login).count <= this.crowds.mostOfNoAccount + 1),
      ],
      [
        identifiers,
        [...changed.tokens].filter(
          (token) => identifiers.get(token).count <= ruleOf(identifierType(token)).mostCookies + 1,
        ),
      ],
    ] as const;
    for (const [sheet, keys] of few) {
      await sheet.loadHolders(keys);
      for (const key of keys) for (const cookieId of sheet.holders(key)) this.stirred.add(cookieId);
    }
  }

  private async noteLeft(arrivals: ReadonlyMap<string, Arrival>): Promise<void> {
    const { cookies, told } = this.draft;
    const left = [...arrivals.keys()].filter((cookieId) => cookies.get(cookieId).facts === undefined);
    await told.load(left);
    for (const cookieId of left) {
      told.edit(cookieId).hasLeft = true;
      this.stirred.add(cookieId);
    }
  }

  private async retire(travellerIds: readonly string[]): Promise<void> {
    const { travellers, told } = this.draft;
    await travellers.load(travellerIds);
    const naming = (id: string): string[] => [...travellers.get(id).members, ...travellers.get(id).leavers];
    await told.load(travellerIds.flatMap(naming));
    for (const id of travellerIds) {
      for (const cookieId of naming(id)) {
        const row = told.edit(cookieId);
        row.retired = [...new Set([...(row.retired ?? []), id])];
        this.stirred.add(cookieId);
      }
    }
  }
}
