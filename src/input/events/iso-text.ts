import { memoise } from '../../support/memo.js';
import { dateOfDay, DAY_MS } from './dates.js';

const dateOf = memoise(4096, dateOfDay);

function padded(value: number, digits: number): string {
  return String(Math.floor(value)).padStart(digits, '0');
}

const TWO_DIGITS = Array.from({ length: 60 }, (_, value) => padded(value, 2));

/** What `toISOString` gives, in under half its time. A lookup writes a time for every trip. */
export function isoText(time: number): string {
  const whole = Math.trunc(time);
  const day = Math.floor(whole / DAY_MS);
  const ms = whole - day * DAY_MS;
  const seconds = Math.floor(ms / 1000);
  const clock = `${TWO_DIGITS[Math.floor(seconds / 3600)]}:${TWO_DIGITS[Math.floor(seconds / 60) % 60]}`;
  return `${dateOf(day)}T${clock}:${TWO_DIGITS[seconds % 60]}.${padded(ms % 1000, 3)}Z`;
}
