import { pairFeatures } from '../../scoring/pair-features.js';
import { viewNamed } from '../../index/signals/views.js';
import type { FeatureName } from '../../training/paper/features.js';
import type { MethodRow } from '../results.js';

const TRAITS: Record<string, string> = {
  overall: 'overall likeness',
  siamese: 'habits, by the Siamese network',
  activity: 'number of events',
  searchLevel: 'progress towards booking',
  leadDays: 'time from search to departure',
  departure: 'nearness of departure dates',
  gap: 'time between the two cookies',
};

const PAPER: Record<FeatureName, string> = {
  samePassengers: 'number of passengers',
  passengersJaccard: 'number of passengers',
  sameOs: 'operating system',
  sameCity: 'city',
  sameLanguage: 'language',
  searchLevelGap: TRAITS.searchLevel,
  overlapDays: 'days on which both were in use',
  leadDaysGap: TRAITS.leadDays,
  ondJaccard: 'origins and destinations',
  ondCosine: 'origins and destinations',
  datesJaccard: 'travel dates',
  datesCosine: 'travel dates',
  cityJaccard: 'city',
  cityCosine: 'city',
  userAgentJaccard: 'user agent',
  userAgentCosine: 'user agent',
  siteCosine: 'site',
  urlCosine: 'words in URLs',
  siameseCosine: TRAITS.siamese,
  fused: TRAITS.overall,
};

function nameOf(feature: string): string {
  if (Object.hasOwn(PAPER, feature)) return PAPER[feature as FeatureName];
  const group =
    pairFeatures([], {}).find(({ name }) => name === feature)?.group ?? feature.replace(/\.\w+$/, '');
  return TRAITS[group] ?? viewNamed(group)?.label ?? group;
}

/** A model measures one signal in several ways. This sums them under its plain name, largest first. */
export function importanceBySignal(importance: MethodRow['importance']): { label: string; share: number }[] {
  const shares = new Map<string, number>();
  for (const { feature, share } of importance) {
    const name = nameOf(feature);
    shares.set(name, (shares.get(name) ?? 0) + share);
  }
  return Array.from(shares, ([label, share]) => ({ label, share })).sort((a, b) => b.share - a.share);
}
