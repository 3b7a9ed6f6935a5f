import { randomUUID } from 'node:crypto';
import { TripstitchError } from '../../../../errors.js';
import type { LinkingModel } from '../../../../linking/part.js';
import { EXACT, NEAR } from '../../../../linking/stored/reach.js';
import {
  type Batch,
  type FencedProducer,
  type OutgoingRecord,
  type Position,
  readToEnd,
} from '../../kafka/kafka.js';
import { createOutputEncoder } from '../../kafka/records/output.js';
import { linkerId, TOMBSTONES_KEPT_MS, type Topics, topicsOf } from '../../kafka/topics.js';
import type { LinkerMetrics } from '../../linker/metrics.js';
import { Edits, Ledger } from '../ledger.js';
import {
  advance,
  firstHead,
  type Head,
  HEAD_NAME,
  headIn,
  LEDGER_NAME,
  positionsIn,
  shortOf,
} from './head.js';
import type { LinkerContext, LinkerHost } from './host.js';
import { Inbox, splitOff } from './inbox.js';
import { Round, type RoundDeps, UNDECIDED } from './round.js';
import { Sweep } from './sweep.js';

/** The most that one round takes in. */
export const ROUND = { shortlists: 1000, control: 500, output: 2000, swept: 250 };
/** While input runs, the sweep goes on in small slices, which take this share of the time at most. */
const SLOW_SWEEP = { cookies: 20, share: 0.05, leastPauseMs: 1000 };
const IDLE_MS = 250;
/** An idle leader looks this often for a loss in Redis, and for another leader. */
const CHECK_EVERY_MS = 1000;
/** It also writes its head now and then, to show that it has missed no tombstone. */
const TOUCH_EVERY_MS = 3_600_000;

export interface LeaderDeps {
  host: LinkerHost;
  context: LinkerContext;
  metrics: LinkerMetrics;
  wake: () => void;
}

/** One term of a matcher as the linker. After any failure it is closed, and a new one starts from what is stored. */
export class Leader {
  /** As last stored. */
  head: Head = firstHead();
  private readonly topics: Topics;
  private readonly ledger: Ledger;
  private readonly sweep: Sweep;
  private readonly closing = new AbortController();
  private producer: FencedProducer | undefined;
  private roundDeps: RoundDeps | undefined;
  /** What earlier leaders published and did not store. Undefined once it has been read. */
  private unmirrored: AsyncGenerator<Batch> | undefined;
  private inboxes: Record<'control' | 'shortlists', Inbox> | undefined;
  /** The ends of the input topics at the start of the term. */
  private inherited: Position[] = [];
  /** The control topic's end, when the host last told of news in it. */
  private announced: Position[] | 'unknown' = [];
  private undecidedCursor: string | undefined;
  private hasSent = false;
  private isBusy = false;
  private checkedAt = 0;
  private slowSweepAt = performance.now() + SLOW_SWEEP.leastPauseMs;

  constructor(private readonly deps: LeaderDeps) {
    const { redis, settings } = deps.context;
    this.topics = topicsOf(settings);
    this.ledger = new Ledger(redis, settings.prefix, LEDGER_NAME);
    this.sweep = new Sweep(this.ledger);
  }

  get lag(): number {
    const { inboxes, head, inherited } = this;
    return Math.max(shortOf(head, inherited), inboxes ? inboxes.control.lag + inboxes.shortlists.lag : 0);
  }

  get pending(): number {
    const { head, announced } = this;
    const model = this.deps.host.model();
    const owesSweep = model && head.sweptUnder !== this.basisOf(model) && this.deps.host.isSettled();
    const awaitsControl = announced === 'unknown' || shortOf(head, announced) > 0;
    const isWorking =
      this.isBusy || this.unmirrored !== undefined || !head.isCaughtUp || awaitsControl || owesSweep;
    return this.lag + (model ? head.undecided : 0) + Number(isWorking === true);
  }

  expectControl(): void {
    this.announced = 'unknown';
  }

  /** Fences the last leader in Kafka and then in Redis, so that all it has done is final before it is read. */
  async open(): Promise<void> {
    const { ledger, topics } = this;
    const { host, context, metrics, wake } = this.deps;
    const { kafka, settings } = context;
    const encoder = await createOutputEncoder(settings);
    this.producer = await kafka.fencedProducer(linkerId(settings.prefix));
    let stored = headIn(await ledger.open());
    if (stored && Date.now() - stored.writtenAt > TOMBSTONES_KEPT_MS) stored = headIn(await ledger.restart());
    const head = { ...(stored ?? firstHead()), term: randomUUID() };
    const [outputs, inputs] = [
      [topics.matches, topics.travellers],
      [topics.control, topics.shortlists],
    ];
    const from = positionsIn(head, await kafka.offsets([...outputs, ...inputs], 'start'));
    advance(head, from);
    await this.commit(new Edits(), head);

    await host.syncControl();
    this.inherited = await kafka.offsets(inputs, 'end');
    this.roundDeps = {
      tables: ledger,
      host,
      settings,
      topics,
      encoder,
      metrics,
      send: (records) => this.send(records),
    };
    const within = (...names: string[]): Position[] => from.filter(({ topic }) => names.includes(topic));
    this.unmirrored = readToEnd(kafka, outputs, { from: within(...outputs), signal: this.closing.signal });
    const inbox = (topic: string): Inbox => new Inbox(topic, within(topic), context, wake);
    this.inboxes = { control: inbox(topics.control), shortlists: inbox(topics.shortlists) };
  }

  /** Returns how long to sleep. */
  async step(): Promise<number> {
    if (this.announced === 'unknown') {
      this.isBusy = true;
      this.announced = [];
      const ends = await this.deps.context.kafka.offsets([this.topics.control], 'end');
      if ((this.announced as Leader['announced']) !== 'unknown') this.announced = ends;
    }
    try {
      if ((await this.mirrorOutput()) || (await this.takeInput()) || (await this.sweepOn())) return 0;
      if (Date.now() - this.head.writtenAt > TOUCH_EVERY_MS) await this.commit(new Edits(), { ...this.head });
      else if (performance.now() - this.checkedAt > CHECK_EVERY_MS) await this.check();
      return IDLE_MS;
    } catch (error) {
      // Rows that have been lost, or that another leader is changing, may fail in any way.
      if (!(error instanceof TripstitchError)) await this.check();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    const { producer, inboxes, unmirrored } = this;
    await Promise.all([
      producer?.close(),
      inboxes?.control.stop(),
      inboxes?.shortlists.stop(),
      unmirrored?.return(undefined),
    ]);
  }

  /** The model to decide by, unless decisions must wait. */
  private get model(): LinkingModel | undefined {
    const { host } = this.deps;
    return this.head.isCaughtUp && !host.isHeld() ? host.model() : undefined;
  }

  private basisOf({ version }: LinkingModel): string {
    const { threshold, precision, maxTravellerCookies, identifierTypes } = this.deps.context.settings;
    return JSON.stringify([version, threshold, precision, maxTravellerCookies, identifierTypes]);
  }

  private async mirrorOutput(): Promise<boolean> {
    if (this.unmirrored === undefined) return false;
    const { done, value: batch } = await this.unmirrored.next();
    if (done) this.unmirrored = undefined;
    else {
      do {
        const part = splitOff(batch, ROUND.output);
        await this.round((round, head) => {
          advance(head, [part]);
          return round.takeOutput(part.topic, part.records);
        });
      } while (batch.records.length > 0);
    }
    return true;
  }

  private async takeInput(): Promise<boolean> {
    const { model, inboxes } = this;
    const control = inboxes?.control.take(ROUND.control) ?? [];
    const shortlists = inboxes?.shortlists.take(ROUND.shortlists) ?? [];
    const hasBacklog = model !== undefined && this.head.undecided > 0;
    const catchesUp = !this.head.isCaughtUp && shortOf(this.head, this.inherited) === 0;
    this.isBusy = control.length + shortlists.length > 0 || hasBacklog || catchesUp;
    if (!this.isBusy) return false;
    if (control.length > 0) await this.deps.host.syncControl();
    await this.round(async (round, head) => {
      advance(head, [...control, ...shortlists]);
      head.isCaughtUp ||= catchesUp;
      await round.takeControl(control.flatMap(({ records }) => records));
      await round.takeShortlists(shortlists.flatMap(({ records }) => records));
      if (hasBacklog) await round.takeUndecided(await this.someUndecided());
      await round.removeLeavers();
      // Where no sweep is to follow, as after a ruling in a silent pool, this decision is the last.
      const isLast = model && (head.sweptUnder === this.basisOf(model) || head.pass?.isClean === true);
      const taken = shortlists.reduce((sum, { records }) => sum + records.length, 0);
      const isBehind = taken + (inboxes?.shortlists.lag ?? 0) >= ROUND.shortlists;
      if (model) await round.decide(model, isBehind && !isLast ? NEAR : EXACT);
    });
    return true;
  }

  private async someUndecided(): Promise<string[]> {
    const { entries, cursor } = await this.ledger.scan(UNDECIDED, this.undecidedCursor);
    this.undecidedCursor = cursor;
    return entries.map(([cookieId]) => cookieId);
  }

  private async sweepOn(): Promise<boolean> {
    const { model, sweep } = this;
    const { host, context } = this.deps;
    const under = model && this.basisOf(model);
    if (model === undefined || under === undefined || this.head.sweptUnder === under) return false;
    const began = performance.now();
    const isSilent = host.isSettled();
    if (!isSilent && began < this.slowSweepAt) return false;
    const begins = isSilent ? sweep.wantsCleanPass(this.head, under) : this.head.pass?.under !== under;
    if (
      begins &&
      isSilent &&
      shortOf(this.head, await context.kafka.offsets([this.topics.shortlists], 'end')) > 0
    )
      return false;
    await this.round(async (round, head) => {
      head.sweptUnder = undefined;
      if (begins) sweep.begin(head, under, isSilent);
      const isClean = isSilent && head.pass?.isClean === true;
      if (head.pass) head.pass.isClean = isClean;
      const { all, firsts } = await sweep.next(head, isSilent ? ROUND.swept : SLOW_SWEEP.cookies);
      round.takeSwept(firsts);
      await round.removeLeavers(isClean ? all : undefined);
      await round.decide(model, EXACT);
    });
    const now = performance.now();
    this.slowSweepAt =
      now + Math.max(SLOW_SWEEP.leastPauseMs, isSilent ? 0 : (now - began) / SLOW_SWEEP.share);
    return true;
  }

  private async round(work: (round: Round, head: Head) => Promise<void>): Promise<void> {
    const head = structuredClone(this.head);
    const round = new Round(head, this.roundDeps as RoundDeps);
    const edits = new Edits();
    this.hasSent = false;
    await work(round, head);
    // Whoever has written after this leader has also changed the head, so the commit of such offsets would fail.
    const outputs = [this.topics.matches, this.topics.travellers];
    const [ends] = await Promise.all([
      this.hasSent ? this.deps.context.kafka.offsets(outputs, 'end') : [],
      round.finish(edits),
    ]);
    advance(head, ends);
    await this.commit(edits, head);
  }

  private async send(records: OutgoingRecord[]): Promise<void> {
    await this.check();
    this.hasSent = true;
    await this.producer?.send(records);
  }

  private async commit(edits: Edits, head: Head): Promise<void> {
    head.writtenAt = Date.now();
    await this.ledger.commit(edits, { [HEAD_NAME]: head });
    this.head = head;
  }

  private async check(): Promise<void> {
    const term = headIn(await this.ledger.verify())?.term;
    if (term !== this.head.term)
      throw new TripstitchError('TRIPSTITCH_BUSY', 'another matcher has become the linker', {
        retryable: true,
      });
    this.checkedAt = performance.now();
  }
}
