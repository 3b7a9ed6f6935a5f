import type { LinkingModel } from '../../../../linking/part.js';
import { Draft } from '../../../../linking/stored/draft.js';
import { type Arrival, Intake } from '../../../../linking/stored/intake.js';
import type { Reach } from '../../../../linking/stored/reach.js';
import { isTold, jsonCodec, partnerIn } from '../../../../linking/stored/rows.js';
import { StoredLinker } from '../../../../linking/stored/stored-linker.js';
import type { Sheet, Tables, Writes } from '../../../../linking/stored/tables.js';
import { hopefulIn } from '../../../../matching/scorer.js';
import type { LinkingSettings } from '../../../../settings/groups/linking.js';
import { unlessCorrupt } from '../../control-state.js';
import type { KafkaRecord, OutgoingRecord } from '../../kafka/kafka.js';
import { decodeControl } from '../../kafka/records/control.js';
import type { OutputEncoder } from '../../kafka/records/output.js';
import type { Topics } from '../../kafka/topics.js';
import { type LiveCounts, markSignIn } from '../../linker/live-quality.js';
import { countLive, type LinkerMetrics } from '../../linker/metrics.js';
import { Publisher } from '../../linker/publisher.js';
import { decodeShortlist, parseList, type ShortlistRecord } from '../../matcher/shortlist-record.js';
import type { Head } from './head.js';
import type { LinkerHost } from './host.js';
import { Mirror, type OutputRecord } from './mirror.js';

export const UNDECIDED = 'undecided';

export interface RoundDeps {
  tables: Tables;
  host: Pick<LinkerHost, 'model' | 'control' | 'explain' | 'review' | 'rescore'>;
  settings: LinkingSettings;
  topics: Topics;
  encoder: OutputEncoder;
  metrics: LinkerMetrics;
  /** Writes to the output topics, all or nothing. */
  send(records: OutgoingRecord[]): Promise<void>;
}

type InputRecord = Pick<KafkaRecord, 'key' | 'value'>;

/**
 * One step of the linker: it takes in records, publishes what follows from them, and gathers the changes to the
 * tables and the head. These are stored last, so after a crash the next leader finds what was published on the
 * output topics, reads the same input again, and publishes only the rest.
 */
export class Round {
  private readonly draft: Draft;
  private readonly intake: Intake;
  private readonly mirror: Mirror;
  private readonly publisher: Publisher;
  private readonly undecided: Sheet<{ value?: 1 }>;
  /** By the key of its record, a ruling's two cookies, which the tombstone that undoes it does not name. */
  private readonly rulings: Sheet<{ value?: string[] }>;
  /** The cookies to decide, most urgent first. */
  private readonly due = new Set<string>();
  private readonly updated = new Set<string>();
  private readonly erased = new Set<string>();

  /** It changes `head` in place. */
  constructor(
    private readonly head: Head,
    private readonly deps: RoundDeps,
  ) {
    const { tables, host, settings, topics, encoder, metrics } = deps;
    const draft = (this.draft = new Draft(tables, head.totals));
    this.intake = new Intake(draft, settings, (cookieId) => host.control.forgotten.has(cookieId));
    this.mirror = new Mirror(draft, head);
    this.undecided = draft.sheet(UNDECIDED, jsonCodec<1>());
    this.rulings = draft.sheet('rulings', jsonCodec<string[]>());
    this.publisher = new Publisher({
      topics,
      encoder,
      metrics,
      published: this.mirror,
      outlet: { write: (records) => this.write(records) },
      model: () => host.model(),
      stampOf: (cookieId) => draft.cookies.get(cookieId).list.origin,
      explain: (pairs, reasons) => host.explain(pairs, reasons),
    });
  }

  /** Takes in what an earlier leader has published. It may have stopped halfway, so those cookies are due. */
  async takeOutput(topic: string, records: readonly OutputRecord[]): Promise<void> {
    const { mirror, deps } = this;
    const cookieIds = await (topic === deps.topics.matches
      ? mirror.applyMatches(records)
      : mirror.applyTravellers(records));
    for (const cookieId of cookieIds) if (!deps.host.control.forgotten.has(cookieId)) this.due.add(cookieId);
  }

  /** The host's control state must have these records already. */
  async takeControl(records: readonly InputRecord[]): Promise<void> {
    if (records.length === 0) return;
    const { control } = this.deps.host;
    const rulings: [key: string, cookieIds: string[] | undefined][] = [];
    for (const { key, value } of records) {
      const command = value && unlessCorrupt(() => decodeControl(value));
      if (command === null) rulings.push([String(key), undefined]);
      else if (command?.kind === 'forget') this.erased.add(command.cookieId);
      else if (command && command.kind !== 'audit' && !control.namesForgotten(command))
        rulings.push([String(key), [command.cookieId, command.otherCookieId]]);
    }
    if (this.erased.size > 0)
      for (const [key, ruling] of control.rulings)
        if (control.namesForgotten(ruling)) rulings.push([key, undefined]);
    await this.rulings.load(rulings.map(([key]) => key));
    for (const [key, cookieIds] of rulings) {
      for (const cookieId of cookieIds ?? this.rulings.get(key).value ?? []) this.due.add(cookieId);
      this.rulings.edit(key).value = cookieIds;
    }
    if (this.erased.size === 0) return;
    await this.intake.erase([...this.erased]);
    this.noteChange();
  }

  async takeShortlists(records: readonly InputRecord[]): Promise<void> {
    const latest = new Map<string, ShortlistRecord | undefined>();
    const newest = new Map<string, number>();
    const noteTime = (cookieId: string, time: number = 0): unknown =>
      newest.set(cookieId, Math.max(time, newest.get(cookieId) ?? 0));
    for (const { key, value } of records) {
      if (key === null) continue;
      const [cookieId, record] = [key.toString(), value ? decodeShortlist(value) : undefined];
      latest.set(cookieId, record);
      noteTime(cookieId, record?.stamp.scoredAt);
    }
    if (latest.size === 0) return;
    const { cookies } = this.draft;
    await cookies.load(latest.keys());
    for (const cookieId of latest.keys()) noteTime(cookieId, cookies.get(cookieId).list.origin?.scoredAt);
    const arrivals = new Map<string, Arrival>();
    for (const [cookieId, record] of latest) {
      const shortlist = record && parseList(record.list);
      if (shortlist) shortlist.candidates = hopefulIn(shortlist);
      arrivals.set(cookieId, record && shortlist && { shortlist, origin: record.stamp });
      this.updated.add(cookieId);
    }
    await Promise.all([
      this.deps.host.review(
        Array.from(latest, ([cookieId, record]) => [cookieId, record?.stamp, newest.get(cookieId) ?? 0]),
      ),
      this.intake.store(arrivals),
    ]);
    this.noteChange();
    if (this.head.isCaughtUp) await this.markSignIns();
  }

  /** Takes up cookies from the table of the undecided. */
  async takeUndecided(cookieIds: readonly string[]): Promise<void> {
    await this.setUndecided(cookieIds, false);
    for (const cookieId of cookieIds) {
      this.due.add(cookieId);
      this.updated.add(cookieId);
    }
  }

  takeSwept(cookieIds: readonly string[]): void {
    for (const cookieId of cookieIds) this.due.add(cookieId);
  }

  /**
   * Takes the cookies that have left out of the output. Those in `orphans` go too if they have no shortlist, since
   * none is to come. While old records are read, a cookie that has left may yet return, so only erased ones go.
   */
  async removeLeavers(orphans: ReadonlySet<string> = new Set()): Promise<void> {
    const { cookies, told, travellers } = this.draft;
    for (const cookieId of this.intake.stirred) this.due.add(cookieId);
    const suspects = [...new Set([...this.due, ...orphans])];
    await cookies.load(suspects);
    const absent = suspects.filter((cookieId) => cookies.get(cookieId).facts === undefined);
    await told.load(absent);
    const hasGone = (cookieId: string): boolean =>
      this.erased.has(cookieId) ||
      (this.head.isCaughtUp && (told.get(cookieId).hasLeft ?? orphans.has(cookieId)));
    const leavers = absent.filter((cookieId) => isTold(told.get(cookieId)) && hasGone(cookieId));
    const travellerIds = leavers.flatMap((cookieId) => told.get(cookieId).membership?.travellerId ?? []);
    const partners = leavers.flatMap((cookieId) =>
      told.get(cookieId).pairs.map((pair) => partnerIn(pair, cookieId)),
    );
    await Promise.all([travellers.load(travellerIds), cookies.load(partners), told.load(partners)]);
    for (const id of travellerIds) for (const cookieId of travellers.get(id).members) this.due.add(cookieId);
    await this.publisher.erase(leavers);
    const gone = absent.filter((cookieId) => !isTold(told.get(cookieId)));
    for (const cookieId of gone) this.due.delete(cookieId);
    if (this.head.undecided > 0) await this.setUndecided(gone, false);
  }

  /** Decides and publishes what is due, or as much of it as is not too much work. */
  async decide(model: LinkingModel, reach: Reach): Promise<void> {
    if (this.due.size === 0) return;
    const { host, settings } = this.deps;
    const { cookies, told } = this.draft;
    const rulingsOf = host.control.inForce.bind(host.control);
    const linker = new StoredLinker(this.draft, { model, settings, reach, rulingsOf });
    const { changes, rest } = await linker.decide([...this.due]);
    const updated = new Set([...this.updated].filter((cookieId) => this.due.has(cookieId)));
    this.due.clear();
    for (const cookieId of rest) {
      this.due.add(cookieId);
      updated.delete(cookieId);
    }
    await told.load(updated);
    const unverified = [...updated].flatMap((cookieId) =>
      told.get(cookieId).pairs.filter((pair) => !pair.verified),
    );
    const named = [...changes.retractions, ...unverified].flatMap((pair) => [
      pair.cookieId,
      pair.matchedCookieId,
    ]);
    await Promise.all([told.load(named), cookies.load(named)]);
    await this.publisher.publish({ changes, updated }, host.control.forgotten);
  }

  /** Puts off what is still due, and gives all changes to the tables. */
  async finish(writes: Writes): Promise<void> {
    const { host } = this.deps;
    await this.setUndecided([...this.due], true);
    const outdated = [...this.intake.outdated].filter((cookieId) => !host.control.forgotten.has(cookieId));
    if (outdated.length > 0) await host.rescore(outdated);
    this.draft.flush(writes);
  }

  /** A change has faint effects far and wide, which only a sweep finds. */
  private noteChange(): void {
    this.head.sweptUnder = undefined;
    if (this.head.pass) this.head.pass.isClean = false;
  }

  private async setUndecided(cookieIds: readonly string[], isUndecided: boolean): Promise<void> {
    await this.undecided.load(cookieIds);
    for (const row of cookieIds.map((cookieId) => this.undecided.edit(cookieId))) {
      this.head.undecided += Number(isUndecided) - (row.value ?? 0);
      row.value = isUndecided ? 1 : undefined;
    }
  }

  private async write(records: OutgoingRecord[]): Promise<void> {
    const { matches, travellers } = this.deps.topics;
    await this.deps.send(records);
    const timestamp = Date.now();
    const sentTo = (topic: string): OutputRecord[] =>
      records.filter((record) => record.topic === topic).map(({ key, value }) => ({ key, value, timestamp }));
    await Promise.all([
      this.mirror.applyMatches(sentTo(matches)),
      this.mirror.applyTravellers(sentTo(travellers)),
    ]);
  }

  private async markSignIns(): Promise<void> {
    const { host, settings, metrics } = this.deps;
    const { cookies, told } = this.draft;
    const model = host.model();
    const signIns = this.intake.signIns.filter(({ others }) => others <= settings.maxTravellerCookies);
    if (model === undefined || signIns.length === 0) return;
    await told.load(signIns.map(({ cookieId }) => cookieId));
    const pairs = signIns.map(({ cookieId }) =>
      told.get(cookieId).pairs.filter(({ type }) => type === 'match'),
    );
    await cookies.load(pairs.flat().flatMap((pair) => [pair.cookieId, pair.matchedCookieId]));
    const counts: LiveCounts = { confirmed: 0, refuted: 0, missed: 0 };
    // A pair counts once, when the second of its cookies signs in.
    const anonymous = new Set(signIns.map(({ cookieId }) => cookieId));
    const loginOf = (id: string): string | undefined =>
      anonymous.has(id) ? undefined : cookies.get(id).facts?.login;
    for (const [at, signIn] of signIns.entries()) {
      markSignIn(counts, signIn, pairs[at], loginOf);
      anonymous.delete(signIn.cookieId);
    }
    countLive(metrics, counts, model);
  }
}
