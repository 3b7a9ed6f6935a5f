import type { ClickEvent } from '../input/events/event.js';
import type { Label } from '../input/files/labels.js';
import { addPlace, type Places } from '../input/files/places.js';
import type { Located } from '../input/sources/outcome.js';
import { Tally } from '../input/sources/tally.js';
import { applyToProfile, type Content, deliveryOf } from '../profiles/apply.js';
import { type EncodedProfiles, encodeProfiles } from '../profiles/packed.js';
import { emptyProfile, type Profile } from '../profiles/profile.js';
import { type ConsentFindings, Consents, type EarlierConsent } from './consents.js';
import { eventsWithIds } from './repeats.js';

/** Live profiles are packed away once there are this many, while the garbage collector still finds them cheap. */
const LIVE_PROFILES = 4000;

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
  private readonly live = new Map<string, Profile>();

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
      this.live.delete(cookieId);
      this.identifiedBefore.set(cookieId, this.findings.identified.length);
    }
    return result;
  }

  /** `repeats` is what `Repeats.find` said of these outcomes. */
  add(outcomes: readonly Located[], repeats: readonly number[]): Gathered {
    const { live } = this;
    const { tally } = this.findings;
    const before = this.reported;
    this.reported = tally.events;
    const byCookie = new Map<string, Content[]>();
    for (const outcome of outcomes) {
      if (outcome.kind !== 'event' && outcome.kind !== 'identify') continue;
      const { cookieId, content } = deliveryOf(outcome);
      if (!byCookie.get(cookieId)?.push(content)) byCookie.set(cookieId, [content]);
    }
    const withIds = repeats.length > 0 ? eventsWithIds(outcomes) : [];
    const repeated = new Set(repeats.map((at) => withIds[at]));
    const isRepeat = (event: ClickEvent): boolean => repeated.size > 0 && repeated.has(event);
    for (const [cookieId, contents] of byCookie) {
      let profile = live.get(cookieId);
      if (profile === undefined) live.set(cookieId, (profile = emptyProfile(cookieId)));
      applyToProfile(profile, contents, isRepeat);
    }
    return { events: tally.events - before, encoded: live.size < LIVE_PROFILES ? undefined : this.pack() };
  }

  finish(): { encoded: EncodedProfiles; findings: Findings } {
    const encoded = this.pack();
    const identified = this.findings.identified.filter(
      ({ cookieId }, at) => at >= (this.identifiedBefore.get(cookieId) ?? 0),
    );
    return { encoded, findings: { ...this.findings, identified } };
  }

  private pack(): EncodedProfiles {
    const profiles = [...this.live.values()];
    this.live.clear();
    for (const { cookieId, bags } of profiles.filter(({ events }) => events === 0))
      for (const userKey of bags.login?.keys() ?? []) this.findings.identified.push({ cookieId, userKey });
    return encodeProfiles(profiles.filter(({ events }) => events > 0));
  }
}
