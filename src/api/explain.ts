import { percent } from '../support/wording.js';
import type { PairAnswer } from './answers.js';
import { withValues } from './compared-values.js';
import type { Directory } from '../engine/directory.js';
import { profilesOf } from './lookup.js';
import { marksOf } from './marks.js';
import { describeSteps } from './steps.js';

const SUMMARIES: Record<PairAnswer['reason'], string> = {
  model: 'Their behaviour is alike enough to be that of one person.',
  traveller: 'Both belong to one traveller, through their links to its other cookies.',
  login: 'Both signed in with the same login.',
  manual: 'A reviewer confirmed that they are one person.',
  no_model: 'No model exists yet, so nothing has been decided.',
  unknown_cookie: 'One of them is still waiting to be matched, or has expired.',
  shared_device: 'One of them has several logins, so it is a shared device and links nobody.',
  crawler: 'One of them behaves like a crawler, so it links nobody.',
  crowd: 'One of them is in a crowd of cookies that look alike, so its behaviour links nobody.',
  different_logins: 'They, or their travellers, signed in with different logins.',
  unlinked: 'A reviewer ruled that they, or two cookies of their travellers, are different people.',
  size_cap: 'Together their travellers would have more cookies than one traveller may.',
  not_a_candidate: "They share too little to be among each other's candidates.",
  low_probability: 'The chance that they are one person is below the threshold.',
  weak_link:
    'They are alike, but the other cookies of their travellers are not, and one link may not chain two groups.',
};

/** Where the pair's own score points the other way, its evidence alone would puzzle the reader. */
function summarise({ reason, basis, score, threshold }: Omit<PairAnswer, 'summary'>): string {
  if (basis === 'identifier')
    return 'They share an identifier of a type that counts as proof, or their travellers do.';
  if (score === undefined || threshold === undefined) return SUMMARIES[reason];
  if (reason === 'model' && score < threshold) {
    return 'The pair alone is in doubt, but the cookies around it support the link.';
  }
  if (reason === 'low_probability' && score >= threshold) {
    return 'The pair alone looks alike, but with the rival candidates weighed, its chance is below the threshold.';
  }
  return SUMMARIES[reason];
}

/** Why two cookies are one traveller, or why not. */
export async function explainPair(
  directory: Directory,
  cookieId: string,
  otherCookieId: string,
): Promise<PairAnswer> {
  await profilesOf(directory, { cookieId });
  await profilesOf(directory, { cookieId: otherCookieId });
  return describePair(directory, cookieId, otherCookieId);
}

/** The same, whether or not the cookies are held. */
export async function describePair(
  directory: Directory,
  cookieId: string,
  otherCookieId: string,
): Promise<PairAnswer> {
  const verdict = await directory.verdict(cookieId, otherCookieId);
  const explanation = await directory.explain(cookieId, otherCookieId);
  const threshold = directory.status().model?.threshold;
  const linked = verdict?.kind === 'linked';
  const reason = linked ? verdict.source : (verdict?.reason ?? 'no_model');
  const pair: Omit<PairAnswer, 'summary'> = {
    cookieId,
    otherCookieId,
    linked,
    reason,
    basis: linked ? verdict.basis : undefined,
    ruling: marksOf(directory, cookieId).get(otherCookieId),
    travellerId: linked ? verdict.travellerId : undefined,
    probability: verdict?.probability,
    threshold,
    score: explanation?.score,
    baseline: explanation?.baseline,
    evidence: withValues(explanation?.evidence ?? [], await directory.profiles([cookieId, otherCookieId])),
    steps: describeSteps(explanation?.score, verdict),
  };
  const wholes = linked ? undefined : verdict?.wholes;
  const shortfall =
    wholes === undefined ? '' : ` As wholes, the two travellers reach only ${percent(wholes)}.`;
  return {
    ...pair,
    summary:
      (pair.ruling?.kind === 'link' && !linked ? 'Its confirmation has no effect for now. ' : '') +
      summarise(pair) +
      shortfall,
  };
}
