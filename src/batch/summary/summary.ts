import type { Screening } from '../../linking/crowds/screen.js';
import { BASES, type Basis } from '../../linking/decisions.js';
import { type Intervals, intervalsAt } from '../../linking/intervals.js';
import { operatingPoint } from '../../linking/operating-point.js';
import type { SetAsideReason } from '../../profiles/set-aside.js';
import type { Model } from '../../training/model.js';
import type { ProfileList } from '../../profiles/packed.js';
import type { LinkingSettings } from '../../settings/groups/linking.js';
import type { Linked } from '../match-all.js';
import { type Journeys, journeysOf } from './journeys.js';
import { estimatePeople } from './people.js';

/** The contents of summary.json. docs/daily.md explains each field. */
export interface Summary extends Journeys, Screening {
  format: 1;
  cookies: number;
  travellers: number;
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
    precision: number;
    recall: number;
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
  const { shortlists, memberships, pairs, linker } = linked;
  const { estimate, low, high } = estimatePeople(linked, model, settings);
  const point = operatingPoint(model, settings);
  const { threshold, precision, recall } = point;
  const from = shortlists.reduce((time, { firstSeen }) => Math.min(time, firstSeen), Infinity);
  const to = shortlists.reduce((time, { lastSeen }) => Math.max(time, lastSeen), -Infinity);
  const setAside = (reason: SetAsideReason): number =>
    shortlists.filter((list) => list.setAside === reason).length;
  const byBasis = BASES.map((basis) => [basis, pairs.filter((pair) => pair.basis === basis).length]);
  return {
    format: 1,
    cookies: memberships.length,
    travellers: new Set(memberships.map(({ travellerId }) => travellerId)).size,
    estimatedPeople: estimate,
    estimatedPeopleInterval: { low, high },
    period: from <= to ? { from: new Date(from).toISOString(), to: new Date(to).toISOString() } : undefined,
    ...journeysOf(profiles, memberships),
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
      ...intervalsAt(point, model),
    },
    files,
  };
}
