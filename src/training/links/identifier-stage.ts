import { wrongLinksPerRefutation } from '../pairs/coverage.js';
import { lowerBound } from '../../support/ml/quality.js';
import { Identifiers } from '../../linking/identifiers.js';
import type { Rehearsal } from './rehearsal.js';

/** A type is proof if the logins make sure that this share of its shared values belong to one person. */
const PROOF = 0.97;

/** The types of identifier that the logins show to be proof, each with how often it is right. */
export function learnProofTypes({
  graph,
  loginShare,
  options,
}: Rehearsal): Record<string, number> | undefined {
  const identifiers = new Identifiers(graph.cookies, options.identifierTypes);
  const values = graph.cookies.identifiers;
  const tallies = new Map<string, { right: number; refuted: number }>();
  for (const value of values.all()) {
    const type = identifiers.typeOf(value);
    if (values.count(value) > identifiers.ruleOf(type).mostCookies) continue;
    const logins = values
      .holdersOf(value)
      .filter((cookie) => graph.knownLogin(cookie) !== 0 && identifiers.soleValuesOf(cookie).includes(value))
      .map((cookie) => graph.knownLogin(cookie));
    if (logins.length < 2) continue;
    const tally = tallies.get(type) ?? { right: 0, refuted: 0 };
    tally[new Set(logins).size === 1 ? 'right' : 'refuted']++;
    tallies.set(type, tally);
  }
  const weight = wrongLinksPerRefutation(loginShare.estimate);
  const proofs = [...tallies].flatMap(([type, { right, refuted }]): [string, number][] => {
    // Half a refutation is allowed for, since a type that was never wrong may still be.
    const values = right + weight * (refuted + 0.5);
    return lowerBound(right / values, values / weight) >= PROOF
      ? [[type, Number((right / values).toFixed(4))]]
      : [];
  });
  return proofs.length > 0 ? Object.fromEntries(proofs.sort(([a], [b]) => (a < b ? -1 : 1))) : undefined;
}
