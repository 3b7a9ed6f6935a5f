import { REDACTED } from './personal-names.js';

const GAP = '[ +]';
const NUMBER = String.raw`\d{1,5}[A-Za-z]?`;
const WORD = String.raw`[\p{L}\d][\p{L}'.-]{0,24}`;
/** `7 Day Road Trip` and `4 Wheel Drive` are products. */
const MEASURE = String.raw`(?:days?|nights?|weeks?|hours?|stars?|wheel|miles?|km|seats?|doors?|adults?)\b`;
const WAY = 'street|avenue|road|lane|drive|boulevard|crescent|terrace|close|court|gardens|way|place|square';
/** These are also Saint, Doctor and the like, so they count only at the end. */
const SHORT_WAY = String.raw`(?:st|dr|ct|pl|sq)\b\.?(?!${GAP}\p{L}{3})|ave|rd|ln|blvd`;
const LEADING_WAY = 'rue|avenue|boulevard|impasse|chemin|all[eé]e|quai';
const TRAILING_NUMBER = 'calle|avenida|carrer|rua|viale|piazza|corso';
const JOINED_WAY = 'stra(?:ss|ß)e|str\\.|gasse|weg|allee|straat|laan|gracht|gatan|vägen';

const STREET = new RegExp(
  String.raw`(?<![\p{L}\d])(?:${[
    `${NUMBER},?${GAP}(?!${MEASURE})(?:${WORD}${GAP}){1,3}(?:${WAY}|${SHORT_WAY})`,
    `${NUMBER},?${GAP}(?:${LEADING_WAY})(?:${GAP}${WORD}){1,4}`,
    `(?:${TRAILING_NUMBER})(?:${GAP}${WORD}){1,4},?${GAP}${NUMBER}`,
    String.raw`[\p{L}-]{3,30}${GAP}?(?:${JOINED_WAY})${GAP}${NUMBER}`,
  ].join('|')})(?![\p{L}\d])`,
  'giu',
);

/** British and Canadian postcodes. */
const POSTCODE = new RegExp(
  String.raw`(?<![\w-])(?:[A-Z]{1,2}\d[A-Z\d]?${GAP}\d(?!st|nd|rd|th)[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z]${GAP}\d[A-Z]\d)(?![\w-])`,
  'gi',
);
/** Others are only numbers, and are known by the street that they follow. */
const AFTER_STREET = new RegExp(
  String.raw`(?<=${REDACTED},?${GAP}(?:[\p{L} +,.]{1,40}${GAP})?)\d{4,5}(?:-\d{4}|${GAP}[A-Z]{2})?(?![\w-])`,
  'gu',
);

/** Removes whatever has the shape of a street address or a postcode. */
export function withoutPostal(text: string): string {
  if (!/[ +]/.test(text) || !/\d/.test(text)) return text;
  const rest = text.replace(STREET, REDACTED);
  return (rest === text ? rest : rest.replace(AFTER_STREET, REDACTED)).replace(POSTCODE, REDACTED);
}
