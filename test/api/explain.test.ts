import { expect, it } from 'vitest';
import { explainPair } from '../../src/api/explain.js';
import { emptyProfile } from '../../src/profiles/profile.js';

const linked = (probability) => ({ kind: 'linked', source: 'model', travellerId: 't', probability });
const apart = (probability) => ({ kind: 'apart', reason: 'low_probability', probability });

it.each([
  [0.9, linked(0.9), 'alike enough'],
  [0.2, linked(0.9), 'in doubt, but the cookies around it'],
  [0.9, apart(0.3), 'with the rival candidates weighed'],
  [0.2, apart(0.3), 'The chance that they are one person is below'],
  [0.2, undefined, 'No model exists yet'],
])('words a score of %s with the verdict %j to fit both', async (score, verdict, words) => {
  const directory: any = {
    profiles: (cookieIds) => cookieIds.map(emptyProfile),
    rulings: () => [],
    verdict: () => verdict,
    explain: () => ({ score, baseline: 0, evidence: [] }),
    status: () => ({ model: { threshold: 0.5 } }),
  };
  expect((await explainPair(directory, 'a', 'b')).summary).toContain(words);
});
