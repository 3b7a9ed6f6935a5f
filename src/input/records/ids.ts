import { LIMITS } from '../events/limits.js';
import { unwrap } from './fields.js';

/** What is wrong with an id, worded to follow the field's name. */
export interface IdProblem {
  problem: string;
}

/** What a spreadsheet makes of a long number. Different ids come out the same, so using it would fuse people. */
const ROUNDED = /^-?\d[.,]\d{1,14}E\+\d\d$/i;

/** An id as text: empty if there is none. */
export function readId(value: unknown): string | IdProblem {
  if (typeof value !== 'string') {
    const inner = unwrap(value);
    if (inner == null) return '';
    if (
      typeof inner === 'string' ||
      typeof inner === 'bigint' ||
      typeof inner === 'boolean' ||
      Number.isSafeInteger(inner)
    ) {
      return readId(`${inner as string}`);
    }
    return {
      problem:
        typeof inner === 'number' ? 'is a number that has lost digits: send it as text' : 'is not text',
    };
  }
  const id = value.trim();
  if (id.length > LIMITS.idLength) return { problem: `is longer than ${LIMITS.idLength} characters` };
  if (id[id.length - 3] === '+' && ROUNDED.test(id)) {
    return { problem: 'was rounded by a spreadsheet, as in 1.23E+19: export the column as text' };
  }
  // Half a surrogate pair has no UTF-8 form, so two such ids would become one in Redis and Kafka.
  return /\p{Cs}/u.test(id) ? { problem: 'is not valid Unicode' } : id;
}

/** Undoes what exports do to ids: pandas writes 1042 as `1042.0` in a column with gaps, and SQL's JSON keeps its quotes. */
export function tidyId(id: string): string {
  const { length } = id;
  const last = id.charCodeAt(length - 1);
  if (last === 48 && id.charCodeAt(length - 2) === 46) return /^-?\d+\.0$/.test(id) ? id.slice(0, -2) : id;
  return (last === 34 || last === 39) && length > 2 && id.charCodeAt(0) === last ? id.slice(1, -1) : id;
}
