import { memoise } from '../../support/memo.js';
import data from './cities.json' with { type: 'json' };

interface City {
  code: string;
  /** What may follow its name: its codes, its country and its region. */
  within: string[];
}

interface Gazetteer {
  byCode: Map<string, string>;
  /** Busiest first. */
  byName: Map<string, City[]>;
}

const COUNTRY_CODES: ReadonlyMap<string, string> = new Map([
  ['uk', 'gb'],
  ['usa', 'us'],
  ['uae', 'ae'],
]);

/** Without case, accents or punctuation, so that `São Paulo` meets `sao-paulo`. */
function folded(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

function readGazetteer(): Gazetteer {
  const byCode = new Map<string, string>();
  const byName = new Map<string, City[]>();
  for (const line of data.cities) {
    const [codes, names, within] = line.split('|').map((field) => field.split(';'));
    const city = { code: codes[0], within: [...codes, ...within].map(folded) };
    for (const code of codes) if (!byCode.has(code)) byCode.set(code, city.code);
    for (const name of new Set(names.map(folded))) byName.set(name, [...(byName.get(name) ?? []), city]);
  }
  return { byCode, byName };
}

let gazetteer: Gazetteer | undefined;

/**
 * The IATA code of the city that a place means: LON for LHR, LON, London and "Londres, GB". A name alone means
 * the busiest city that has it. An unknown place, such as a site's own id, stands for itself.
 */
export const cityOf: (place: string) => string = memoise(20_000, (place: string) => {
  if (!/\p{L}/u.test(place)) return place;
  const { byCode, byName } = (gazetteer ??= readGazetteer());
  const [name, ...rest] = place.split(/[,(]/).map(folded);
  const within = rest.map((part) => COUNTRY_CODES.get(part) ?? part);
  const named = byName
    .get(name)
    ?.find((city) => within.length === 0 || within.some((part) => city.within.includes(part)));
  const coded = byCode.get(place.toUpperCase());
  // "Goa" is in India, and GOA is Genoa.
  const city = /^\p{Lu}\p{Ll}/u.test(place) ? (named?.code ?? coded) : (coded ?? named?.code);
  return city ?? (/^[a-z]{3}$/i.test(place) ? place.toUpperCase() : folded(place));
});
