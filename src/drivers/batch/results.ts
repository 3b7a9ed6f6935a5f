import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Matched, RANKED_CANDIDATES } from './match-all.js';
import { type Cell, type CsvOptions, writeCsv } from '../../input/files/csv.js';

function* candidateRows({ linker }: Matched, cookieIds: readonly string[]): Generator<Cell[]> {
  for (const cookieId of cookieIds) {
    const ranked = linker.ranked(cookieId).slice(0, RANKED_CANDIDATES);
    for (const [at, candidate] of ranked.entries()) yield [cookieId, candidate.cookieId, at + 1];
  }
}

/** Writes matches.csv, candidates.csv for the given cookies, and travellers.csv. */
export async function writeResults(
  folder: string,
  matched: Matched,
  anonymousIds: readonly string[],
  options: CsvOptions,
): Promise<void> {
  await mkdir(folder, { recursive: true });
  const matches = matched.pairs.map((pair) => [
    pair.cookieId,
    pair.matchedCookieId,
    pair.probability,
    pair.basis,
  ]);
  const travellers = matched.memberships.map(({ cookieId, travellerId }) => [cookieId, travellerId]);
  const candidates = candidateRows(matched, anonymousIds);
  await writeCsv(
    join(folder, 'matches.csv'),
    ['cookieId', 'matchedCookieId', 'probability', 'basis'],
    matches,
    options,
  );
  await writeCsv(
    join(folder, 'candidates.csv'),
    ['cookieId', 'candidateCookieId', 'rank'],
    candidates,
    options,
  );
  await writeCsv(join(folder, 'travellers.csv'), ['cookieId', 'travellerId'], travellers, options);
}
