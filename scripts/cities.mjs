// Writes src/index/signals/cities.json from OpenTravelData's optd_por_public.csv.
// usage: node scripts/cities.mjs OPTD_POR_PUBLIC_CSV
import { readFileSync, writeFileSync } from 'node:fs';

/** The best-connected cities also get their names in these languages. */
const LANGUAGES = new Set('en de es fr it nl pl pt ru sv tr ja ko zh ar'.split(' '));
const TRANSLATED = 600;

// Fields are never quoted.
const [header, ...lines] = readFileSync(process.argv[2], 'utf8')
  .trim()
  .split('\n')
  .map((line) => line.split('^'));
const current = lines
  .map((line) => Object.fromEntries(header.map((name, at) => [name, line[at]])))
  .filter((row) => row.envelope_id === '' && row.page_rank !== '')
  .sort((a, b) => b.page_rank - a.page_rank);

const airports = new Map();
for (const { iata_code: code, location_type: type, city_code_list: cities } of current) {
  const [city] = cities.split(',');
  if (type.includes('A')) airports.set(city, [...(airports.get(city) ?? []), code]);
}

function namesOf(city, translated) {
  const others = city.alt_name_section.split('=').map((name) => name.split('|'));
  const wanted = others.filter(
    ([language, , kind]) => translated && LANGUAGES.has(language) && !/[hc]/.test(kind),
  );
  return new Set([city.city_name_list.split('=')[0], ...wanted.map(([, name]) => name)]);
}

const cities = current
  .filter((row) => row.location_type.includes('C') && airports.has(row.iata_code))
  .map((city, rank) => {
    const codes = new Set([city.iata_code, ...airports.get(city.iata_code)]);
    const within = new Set([city.country_code, city.country_name, city.iso31662, city.adm1_name_ascii]);
    within.delete('');
    const names = namesOf(city, rank < TRANSLATED && city.location_type === 'C');
    return [codes, names, within].map((texts) => [...texts].join(';')).join('|');
  });

const credit =
  'Selected from OpenTravelData (https://github.com/opentraveldata/opentraveldata), which draws on GeoNames. Licensed CC BY 4.0.';
const format = 'Busiest first. Each city is: its code and its airports | its names | its country and region.';
writeFileSync(
  new URL('../src/index/signals/cities.json', import.meta.url),
  `${JSON.stringify({ credit, format, cities }, null, 2)}\n`,
);
