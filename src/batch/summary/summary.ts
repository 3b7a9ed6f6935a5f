import type { Screening } from '../../linking/crowds/screen.js';
import { BASES, type Basis } from '../../linking/decisions.js';
import { expectedAt, type Unmeasured } from '../../linking/expected.js';
import type { Intervals } from '../../linking/intervals.js';
import { operatingPoint } from '../../linking/operating-point.js';
import type { SetAsideReason } from '../../profiles/set-aside.js';
import type { Model } from '../../training/model.js';
import type { ProfileList } from '../../profiles/packed.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { Linked } from '../match-all.js';
import { estimatePeople } from './people.js';
import { type Worth, worthOf } from './worth.js';

/** The contents of summary.json. docs/daily.md explains each field. */
export interface Summary extends Worth, Screening {
  format: 1;
  estimatedPeople: number;
  estimatedPeopleInterval: { low: number; high: number };
  /** The first and the last event. Absent if there are no cookies. */
  period?: { from: string; to: string };
  pairs: Record<Basis, number>;
  setAside: Record<SetAsideReason, number>;
  loginShare: Model['loginShare'];
  model: {
    version: string;
    verified: boolean;
    threshold: number;

    /** Both are null where `unmeasured` says why. */
    precision: number | null;
    recall: number | null;
    unmeasured?: Unmeasured;
  } & Intervals;
  /** The tables that were written with it. */
  files: string[];
}

export function summarise(
  profiles: ProfileList,
  linked: Linked,
  model: Model,
  settings: LinkingSettings,
  files: string[],
): Summary {
  const { shortlists, pairs, linker } = linked;
  const { estimate, low, high } = estimatePeople(linked, model, settings);
  const { threshold, precision, recall, unmeasured, precisionInterval, recallInterval } = expectedAt(
    operatingPoint(model, settings),
    model,
  );
  const from = shortlists.reduce((time, { firstSeen }) => Math.min(time, firstSeen), Infinity);
  const to = shortlists.reduce((time, { lastSeen }) => Math.max(time, lastSeen), -Infinity);
  const setAside = (reason: SetAsideReason): number =>
    shortlists.filter((list) => list.setAside === reason).length;
  const byBasis = BASES.map((basis) => [basis, pairs.filter((pair) => pair.basis === basis).length]);
  return {
    format: 1,
    ...worthOf(profiles, linked),
    estimatedPeople: estimate,
    estimatedPeopleInterval: { low, high },
    period: from <= to ? { from: new Date(from).toISOString(), to: new Date(to).toISOString() } : undefined,
    pairs: Object.fromEntries(byBasis) as Summary['pairs'],
    setAside: { shared_device: setAside('shared_device'), crawler: setAside('crawler') },
    loginShare: model.loginShare,
    ...linker.screening,
    model: {
      version: model.version,
      verified: model.verified,
      threshold,
      precision,
      recall,
      unmeasured,
      precisionInterval,
      recallInterval,
    },
    files,
  };
}
