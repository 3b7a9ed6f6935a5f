export type DateOrder = 'ymd' | 'dmy' | 'mdy';

/** One way to read a date. */
export interface Reading {
  /** YYYY-MM-DD. */
  date: string;
  /** Days since the epoch. */
  day: number;
  /** Absent when the spelling can be read in no other order. */
  order?: DateOrder;
}

export const DAY_MS = 86_400_000;

/** In English, French, German, Spanish, Italian, Portuguese and Dutch. */
const MONTHS = [
  'jan(?:uary|vier|uar|v)?|ene(?:ro)?|gen(?:naio)?',
  'feb(?:ruary|ruar|rero)?|f[eé]v(?:rier|r)?',
  'mar(?:ch|s|zo)?|m[aä]rz?|mrt',
  'apr(?:il|ile)?|avr(?:il)?|abr(?:il)?',
  'mayo?|mai|mag(?:gio)?|mei',
  'jun(?:e|i|io)?|juin|giu(?:gno)?',
  'jul(?:y|i|io)?|juil(?:let)?|lug(?:lio)?',
  'aug(?:ust)?|ao[uû]t?|ago(?:sto)?',
  'sep(?:tember|tembre|t)?|set(?:tembre)?',
  'oct(?:ober|obre|ubre)?|okt(?:ober)?|ott(?:obre)?|out',
  'nov(?:ember|embre)?',
  'd[eé]c(?:ember|embre)?|dez(?:ember)?|dic(?:embre)?',
];
export const MONTH = `(?:${MONTHS.join('|')})`;
const MONTH_NAME = new RegExp(`^(?:${MONTHS.map((names) => `(${names})`).join('|')})$`, 'i');

/** Finds a date with a year inside other text. Use it without regard to case. */
export const DATE_PATTERN = [
  String.raw`\d{4}[-/._]\d\d?[-/._]\d\d?`,
  String.raw`\d\d?[-/._]\d\d?[-/._](?:\d{4}|\d\d)`,
  String.raw`\d{4}[-/ ]?${MONTH}[-/ ]?\d\d?`,
  String.raw`\d\d?(?:st|nd|rd|th|\.)?[-/_ ]?${MONTH}[-/._, ]{0,2}(?:\d{4}|\d\d(?!${MONTH}))`,
  String.raw`${MONTH}[-/._ ]{0,2}\d\d?(?:st|nd|rd|th)?[-/_, ]{1,2}\d{4}`,
  String.raw`\d{8}|\d{6}`,
].join('|');

function daysIn(year: number, month: number): number {
  if (month === 2) return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
  return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
}

export function isCalendarDate(year: number, month: number, day: number): boolean {
  return month >= 1 && month <= 12 && day >= 1 && day <= daysIn(year, month);
}

export function dateOfDay(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

function reading(yearText: string, month: string | number, day: string, order?: DateOrder): Reading[] {
  const year = Number(yearText) + (yearText.length <= 2 ? 2000 : 0);
  if (year < 1900 || !isCalendarDate(year, Number(month), Number(day))) return [];
  const days = Date.UTC(year, Number(month) - 1, Number(day)) / DAY_MS;
  return [{ date: dateOfDay(days), day: days, order }];
}

/** 1 to 12, or 0 for a word that is no month. */
export function monthNumber(word: string): number {
  return (MONTH_NAME.exec(word) ?? ['']).findLastIndex((group) => group !== undefined);
}

function yearLast(first: string, second: string, year: string): Reading[] {
  return [...reading(year, second, first, 'dmy'), ...reading(year, first, second, 'mdy')];
}

/** Every real date that a text matching `DATE_PATTERN` may stand for. */
export function readingsOf(text: string): Reading[] {
  const parts = text.replace(/(?<=\d)(?:st|nd|rd|th)/i, '').match(/\d+|\p{L}+/gu) ?? [];
  if (parts.length === 1 && text.length === 8) {
    const [head, tail] = [text.slice(0, 4), text.slice(4)];
    const iso = /^(?:19|20)/.test(head) ? reading(head, tail.slice(0, 2), tail.slice(2)) : [];
    return iso.length > 0 ? iso : yearLast(head.slice(0, 2), head.slice(2), tail);
  }
  const [a, b, c] = parts.length === 1 ? (text.match(/\d\d/g) ?? []) : parts;
  if (a === undefined || b === undefined || c === undefined) return [];
  if (/\D/.test(a)) return reading(c, monthNumber(a), b);
  if (/\D/.test(b)) return a.length === 4 ? reading(a, monthNumber(b), c) : reading(c, monthNumber(b), a);
  if (a.length === 4) return reading(a, b, c);
  if (c.length === 4) return yearLast(a, b, c);
  return [...yearLast(a, b, c), ...reading(a, b, c, 'ymd')];
}
