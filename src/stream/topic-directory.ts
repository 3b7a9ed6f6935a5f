import { setTimeout as sleep } from 'node:timers/promises';
import type { AuditEntry } from '../engine/audit.js';
import type { Awaitable } from '../engine/directory.js';
import { TripstitchError } from '../support/errors.js';
import type { Outcome } from '../input/sources/outcome.js';
import type { EventReader } from '../input/sources/reader.js';
import type { RulingChange, SignedRuling, Undo } from '../linking/clustering/rulings.js';
import { travellerIdsFrom } from '../linking/clustering/travellers.js';
import type { Membership, Pair, Verdict } from '../linking/decisions.js';
import { endingAt } from '../linking/steps.js';
import { profileVector } from '../scoring/vector.js';
import type { Profile } from '../profiles/profile.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import type { RoleContext } from './context.js';
import type { ControlState } from './control-state.js';
import { type Control, controlRecord } from './kafka/records/control.js';
import { topicsOf } from './kafka/topics.js';

/** How long an answer waits for the linker, which may be failing over. */
const AGREEMENT_MS = 10_000;
const AGREEMENT_POLL_MS = 20;
/** A published link is an answer by itself, so it waits no longer than this for a busy linker's steps. */
const STEPS_MS = 3000;

export function pairOf({ cookieId, matchedCookieId, probability, source, basis }: Pair): Pair {
  return { cookieId, matchedCookieId, probability, source, basis };
}

export function notReady(reason: string): TripstitchError {
  return new TripstitchError('TRIPSTITCH_NOT_READY', `${reason}: try again`, { retryable: true });
}

/**
 * The part of a service's `Directory` that is the same for either pool. Rulings and erasures go through the control
 * topic, and a link counts once subscribers can see it.
 */
export abstract class TopicDirectory {
  constructor(
    private readonly host: { readonly context: RoleContext<KafkaSettings>; readonly isHeld: boolean },
    protected readonly reader: EventReader,
  ) {}

  abstract membership(cookieId: string): Awaitable<Membership | undefined>;
  abstract members(travellerId: string): Awaitable<readonly string[]>;
  /** Throws while the matcher is not ready. */
  protected abstract get control(): ControlState;
  /** Resolves once `control` has all that its topic held at the time of the call. */
  protected abstract syncControl(): Promise<void>;
  /** The pair's last event, if that is a match. */
  protected abstract publishedMatch(cookieId: string, otherCookieId: string): Awaitable<Pair | undefined>;
  /** What the linker makes of two cookies, whether or not that is out yet. */
  protected abstract decide(cookieId: string, otherCookieId: string): Promise<Verdict | undefined>;
  /** Resolves once the linker has decided on a ruling that has been read, and this directory shows the outcome. */
  protected abstract awaitRuling(change: RulingChange): Promise<void>;

  isErased(cookieId: string): boolean {
    return this.control.forgotten.has(cookieId);
  }

  read(record: unknown): Outcome {
    return this.reader.peek(record);
  }

  async verdict(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    if (this.isErased(cookieId) || this.isErased(otherCookieId))
      return { kind: 'apart', reason: 'unknown_cookie' };
    const published = async (steps?: Verdict['steps']): Promise<Verdict | undefined> => {
      const pair = await this.publishedMatch(cookieId, otherCookieId);
      const travellerId = (await this.membership(cookieId))?.travellerId;
      if (pair === undefined || travellerId === undefined) return undefined;
      const { probability, source, basis } = pair;
      return { kind: 'linked', travellerId, probability, source, basis, steps: endingAt(probability, steps) };
    };
    const decide = (): Promise<Verdict | undefined> => this.decide(cookieId, otherCookieId);
    const decided = await ((await published())
      ? Promise.race([decide(), sleep(STEPS_MS, undefined, { ref: false })])
      : decide());
    const verdict = (await published(decided?.steps)) ?? decided;
    if (verdict?.kind !== 'linked') return verdict;
    // Until a link is out, even its traveller's id is only this replica's guess.
    await this.awaitLinker(async () => (await published()) !== undefined);
    const linked = await published(verdict.steps);
    if (linked) return linked;
    throw notReady('the link is decided but not yet published');
  }

  vector(profiles: Profile[]): Float32Array {
    return profileVector(profiles);
  }

  rulings(cookieId?: string): SignedRuling[] {
    return this.control.inForce(cookieId);
  }

  async audit(): Promise<AuditEntry[]> {
    await this.syncControl();
    return this.control.audit();
  }

  record(entry: AuditEntry): Promise<void> {
    return this.command([], entry);
  }

  async rule(change: RulingChange, entry: AuditEntry): Promise<void> {
    await this.command([change.kind === 'undo' ? change : { ...change, at: entry.at }], entry);
    await this.awaitRuling(change);
  }

  async forget(cookieIds: readonly string[], entry: AuditEntry): Promise<void> {
    await this.command(
      cookieIds.map((cookieId) => ({ kind: 'forget', cookieId, reason: 'request', at: entry.at })),
      entry,
    );
    const retired = cookieIds.flatMap(travellerIdsFrom);
    await this.awaitLinker(async () => {
      for (const travellerId of retired) if ((await this.members(travellerId)).length > 0) return false;
      return true;
    });
  }

  protected isKept({ cookieId, matchedCookieId }: Pair): boolean {
    return !this.isErased(cookieId) && !this.isErased(matchedCookieId);
  }

  protected async awaitLinker(isPublished: () => Awaitable<boolean>): Promise<void> {
    const deadline = performance.now() + AGREEMENT_MS;
    while (!(await isPublished()) && !this.host.isHeld && performance.now() < deadline)
      await sleep(AGREEMENT_POLL_MS);
  }

  private requireReady(): ControlState {
    return this.control;
  }

  /** The topic has one partition, so the entry travels in one batch with what it records. */
  private async command(controls: (Control | Undo)[], entry: AuditEntry): Promise<void> {
    const { kafka, settings } = this.host.context;
    const all = [{ kind: 'audit' as const, ...entry }, ...controls];
    this.requireReady();
    await kafka.send(all.map((control) => controlRecord(topicsOf(settings).control, control)));
    await this.syncControl();
  }
}
