import type { ClickEvent } from '../../input/events/event.js';
import { type Parcel, parcelOf } from '../../profiles/packed.js';
import { addEvents, emptyProfile, type Profile } from '../../profiles/profile.js';
import type { Located } from '../../input/sources/outcome.js';
import { Tally } from '../../input/sources/tally.js';
import type { Label } from '../../input/files/labels.js';

/** Live profiles are packed away once there are this many, while the garbage collector still finds them cheap. */
const LIVE_PROFILES = 4000;

/** What a part of a file held besides its profiles. It can be posted between threads. */
export interface Findings {
  tally: Tally;
  identified: Label[];
  logins: Set<string>;
  withoutConsent: Set<string>;
}

/** Turns outcomes into parcels of partial profiles. */
export class Gatherer {
  readonly findings: Findings = {
    tally: new Tally(),
    identified: [],
    logins: new Set(),
    withoutConsent: new Set(),
  };
  private live = new Map<string, Profile>();

  /** Returns a parcel now and then. */
  add(outcomes: readonly Located[]): Parcel | undefined {
    const { live } = this;
    const { tally, identified, logins, withoutConsent } = this.findings;
    const byCookie = new Map<string, ClickEvent[]>();
    for (const outcome of outcomes) {
      tally.add(outcome);
      if (outcome.kind === 'identify')
        identified.push({ cookieId: outcome.cookieId, userKey: outcome.userKey });
      if (outcome.kind !== 'event') continue;
      const { event } = outcome;
      if (event.consent === false) {
        withoutConsent.add(event.cookieId);
        continue;
      }
      if (event.userKey !== undefined) logins.add(event.userKey);
      if (!byCookie.get(event.cookieId)?.push(event)) byCookie.set(event.cookieId, [event]);
    }
    for (const [cookieId, events] of byCookie) {
      let profile = live.get(cookieId);
      if (profile === undefined) live.set(cookieId, (profile = emptyProfile(cookieId)));
      addEvents(profile, events);
    }
    return live.size < LIVE_PROFILES ? undefined : this.flush();
  }

  flush(): Parcel {
    const { live } = this;
    this.live = new Map();
    return parcelOf(live.values());
  }
}
