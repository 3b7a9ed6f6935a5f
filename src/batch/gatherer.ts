import type { Label } from '../input/files/labels.js';
import { addPlace, type Places } from '../input/files/places.js';
import type { Located } from '../input/sources/outcome.js';
import { Tally } from '../input/sources/tally.js';
import { applyToProfile, type Content, deliveryOf } from '../profiles/apply.js';
import { tokensIn } from '../support/key-counts.js';
import { FlatProfile } from '../profiles/flat.js';
import { type EncodedProfiles, encodeProfiles } from '../profiles/packed.js';
import { emptyProfile, EVENTS_AT_ONCE, type Profile } from '../profiles/profile.js';
import { append } from '../support/append.js';
import { type ConsentFindings, Consents, type EarlierConsent } from './consents.js';
import { eventsWithIds } from './repeats.js';

/** Records wait to be counted until there are this many, since a cookie's cost much less together. */
const WAITING_RECORDS = 32_768;

const flat = new FlatProfile();

/** What a part of a file held besides its profiles. It can be posted between threads. */
export interface Findings {
  tally: Tally;
  /** Logins of cookies that had no event in this part. They count if another part has one. */
  identified: Label[];
  consent: ConsentFindings;
  /** By file. */
  refused: Map<string, Places>;
}

export interface Gathered {
  /** How many were read. */
  events: number;
  /** There is one now and then. */
  encoded?: EncodedProfiles;
}

/** Turns outcomes into encoded partial profiles. */
export class Gatherer {
  readonly consents: Consents;
  readonly findings: Findings;
  private readonly waiting = new Map<string, Content[]>();
  private records: number = 0;
  private reported: number = 0;
  /** For an erased cookie, how many of `identified` came before its erasure. */
  private readonly identifiedBefore = new Map<string, number>();

  constructor(earlier?: EarlierConsent) {
    this.consents = new Consents(earlier);
    this.findings = {
      tally: new Tally(),
      identified: [],
      consent: this.consents.findings,
      refused: new Map(),
    };
  }

  /** Counts outcomes, and returns those to `add`. The caller drops what it was given earlier of the erased cookies. */
  admit(outcomes: readonly Located[]): { admitted: Located[]; erased: string[] } {
    for (const outcome of outcomes) {
      this.findings.tally.add(outcome);
      if (outcome.kind === 'refused') addPlace(this.findings.refused, outcome);
    }
    const result = this.consents.filter(outcomes);
    for (const cookieId of result.erased) {
      this.waiting.delete(cookieId);
      this.identifiedBefore.set(cookieId, this.findings.identified.length);
    }
    return result;
  }

  /** `repeats` is what `Repeats.find` said of these outcomes. */
  add(outcomes: readonly Located[], repeats: readonly number[]): Gathered {
    const { waiting } = this;
    const { tally } = this.findings;
    const before = this.reported;
    this.reported = tally.events;
    const withIds = repeats.length > 0 ? eventsWithIds(outcomes) : [];
    const repeated = new Set<Content>(repeats.map((at) => withIds[at]));
    for (const outcome of outcomes) {
      if (outcome.kind !== 'event' && outcome.kind !== 'identify') continue;
      const { cookieId, content } = deliveryOf(outcome);
      if (repeated.size === 0 || !repeated.has(content)) append(waiting, cookieId, content);
    }
    this.records += outcomes.length;
    return {
      events: tally.events - before,
      encoded: this.records < WAITING_RECORDS ? undefined : this.pack(),
    };
  }

  finish(): { encoded: EncodedProfiles; findings: Findings } {
    const encoded = this.pack();
    const identified = this.findings.identified.filter(
      ({ cookieId }, at) => at >= (this.identifiedBefore.get(cookieId) ?? 0),
    );
    return { encoded, findings: { ...this.findings, identified } };
  }

  private pack(): EncodedProfiles {
    const encoded = encodeProfiles(this.profiles());
    this.waiting.clear();
    this.records = 0;
    return encoded;
  }

  private *profiles(): Generator<Profile | FlatProfile> {
    for (const [cookieId, contents] of this.waiting) {
      const profile = contents.length > EVENTS_AT_ONCE ? emptyProfile(cookieId) : flat.clear(cookieId);
      applyToProfile(profile, contents, () => false);
      if (profile.events > 0) yield profile;
      else
        for (const userKey of tokensIn<string>(profile.bags.login))
          this.findings.identified.push({ cookieId, userKey });
    }
  }
}
