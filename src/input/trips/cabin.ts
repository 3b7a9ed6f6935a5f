import { memoise } from '../../support/memo.js';
import { percentDecode } from '../events/url.js';

const WORDS: [string, RegExp][] = [
  ['premium_economy', /^(?:prem(?:ium)?(?:eco(?:nomy)?|coach)?|economy(?:premium|plus)|pe|pec)$/],
  ['economy', /^(?:eco|econ|economy|economic[ao]?|economique|coach|turista|basiceconomy)$/],
  ['business', /^(?:business|bus|biz|affaires|ejecutiva|executiva)$/],
  ['first', /^(?:first|fst|primera|premiere)$/],
];

const LETTERS = new Map([
  ...['y', 'm', 'e'].map((letter) => [letter, 'economy'] as const),
  ...['c', 'j', 'b'].map((letter) => [letter, 'business'] as const),
  ['w', 'premium_economy'],
  ['f', 'first'],
]);

const cabinOfWord = memoise(1000, (value: string) => {
  const word = percentDecode(value)
    .toLowerCase()
    .replace(/[^a-z]|class/g, '');
  return WORDS.find(([, pattern]) => pattern.test(word))?.[0] ?? null;
});

/** A single letter counts only under a name that leaves no doubt. */
export function cabinOf(value: string, name: string = ''): string | undefined {
  if (value.length > 1) return value.length <= 30 ? (cabinOfWord(value) ?? undefined) : undefined;
  return /cabin|class/i.test(name) ? LETTERS.get(value.toLowerCase()) : undefined;
}

const CABIN_PARAMETER = /(cabin|Cabin|CABIN|lass|LASS|[?&]s?c|[?&]cls)(?:[=:]|%3A)([\w%+-]+)/;

/** The cabin alone, for events that state the rest of their trip. It costs a fraction of reading the whole URL. */
export function cabinInUrl(url: string): string | undefined {
  const found = CABIN_PARAMETER.exec(url);
  return found ? cabinOf(found[2], found[1].length > 3 && found[1][1] !== 'c' ? 'cabin' : '') : undefined;
}
