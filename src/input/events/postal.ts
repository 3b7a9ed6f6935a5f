import { MONTH } from './dates.js';
import { REDACTED } from './personal-names.js';

/** Those of the languages below. All of Unicode's would make the patterns slow to compile. */
const LETTERS = 'a-zÀ-ž';
const GAP = '[ +]';
const NUMBER = String.raw`\d{1,5}[A-Za-z]?`;
/** `7 Day Road Trip`, `4 Wheel Drive` and `2 at Times Square` are no addresses. */
const NOT_A_NAME = String.raw`(?:days?|nights?|weeks?|hours?|stars?|wheel|miles?|km|seats?|doors?|adults?|bed\w*|one|two|at|to|in|near|for|with|${MONTH})\b`;
const WORD = String.raw`(?!${NOT_A_NAME})[${LETTERS}\d][${LETTERS}'.-]{0,24}`;
const WAY = 'street|avenue|ave|road|rd|lane|ln|boulevard|blvd|crescent';
/** These are also Saint, Doctor and common words, so they count only where no other word follows. */
const LAST_WAY = String.raw`(?:st|dr|ct|pl|sq|drive|terrace|close|court|gardens|way|place|square)\b\.?(?!${GAP}[${LETTERS}]{3})`;
const LEADING_WAY = 'rue|avenue|boulevard|impasse|chemin|all[eé]e|quai';
const TRAILING_NUMBER = 'calle|avenida|carrer|rua|viale|piazza|corso';
const JOINED_WAY = 'stra(?:ss|ß)e|str\\.|gasse|weg|allee|straat|laan|gracht|gatan|vägen';

const STREET = new RegExp(
  String.raw`(?<![${LETTERS}\d]|\d[/:.-])(?:${[
    `${NUMBER},?${GAP}(?:${WORD}${GAP}){1,3}(?:${WAY}|${LAST_WAY})`,
    `${NUMBER},?${GAP}(?:${LEADING_WAY})(?:${GAP}${WORD}){1,4}`,
    `(?:${TRAILING_NUMBER})(?:${GAP}${WORD}){1,4},?${GAP}${NUMBER}`,
    String.raw`[${LETTERS}-]{3,30}${GAP}?(?:${JOINED_WAY})${GAP}${NUMBER}`,
  ].join('|')})(?![${LETTERS}\d])`,
  'gi',
);

/** British and Canadian postcodes. */
const POSTCODE = new RegExp(
  String.raw`(?<![\w-])(?:[A-Z]{1,2}\d[A-Z\d]?${GAP}\d(?!st|nd|rd|th)[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z]${GAP}\d[A-Z]\d)(?![\w-])`,
  'gi',
);
/** Others are only numbers, and are known by the street that they follow. */
const AFTER_STREET = new RegExp(
  String.raw`(?<=${REDACTED},?${GAP}(?:[${LETTERS} +,.]{1,40}${GAP})?)\d{4,5}(?:-\d{4}|${GAP}[A-Z]{2})?(?![\w-])`,
  'gi',
);

/** Removes whatever has the shape of a street address or a postcode. */
export function withoutPostal(text: string): string {
  if (!/[ +]/.test(text) || !/\d/.test(text)) return text;
  const rest = text.replace(STREET, REDACTED);
  return (rest === text ? rest : rest.replace(AFTER_STREET, REDACTED)).replace(POSTCODE, REDACTED);
}
