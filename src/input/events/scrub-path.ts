import { memoise } from '../../support/memo.js';
import { isPersonalValue, mayBeAirport, REDACTED, type Sensitivity } from './personal-names.js';
import { percentDecode } from './url.js';

/** What a segment of a path says of the next one. */
type Announcement = 'reference' | 'secret' | 'account' | 'person' | 'value' | 'nothing';

const BEFORE_REFERENCE =
  /^(?:my|manage|view|retrieve|online|web)?[-_]?(?:my[-_]?)?(?:bookings?|reservations?|confirmations?|orders?|pnr|itinerary|itineraries|trips?|manage|check-?in|retrieve|tickets?|boarding-?pass)(?:[-_]?(?:details?|confirmation|confirmed|status))?$/i;
const BEFORE_SECRET =
  /^(?:[a-z]+[-_])?(?:reset|password|resetpassword|verify|activate|unsubscribe|magic-?link|invite|auth|login|token)(?:[-_][a-z]+)?$/i;
const BEFORE_ACCOUNT = /^(?:users?|profiles?|members?|customers?|accounts?)$/i;
/** A number after one of these is a count. */
const BEFORE_PERSON = /^(?:guests?|passengers?|travell?ers?)$/i;

/** Pages of a booking, which may stand before or after its reference. */
const PAGE =
  /^(?:view|show|edit|ref|details?|summary|seats?|bags|baggage|extras|pay(?:ment)?|cancel|change|receipt|confirm(?:ation|ed)?|check-?in|passengers|itinerary|status|search|select|flights?|hotels?|cars?|manage|review|print|redacted)$/i;

/** `john.smith`, `John-Smith` and `john smith`, but not a page such as `sign-in` or `index.html`. */
const FULL_NAME = /^(?:\p{L}{2,30}[._+ ]|\p{Lu}\p{Ll}{1,30}-)(?!html?$|php$|aspx?$|jsp$)[\p{L}'-]{2,40}$/u;

/** `1042`, `m-77` or a UUID, but not a page such as `2fa` or `top-10-offers`. */
const ACCOUNT_ID = /^(?:[a-z]{0,10}[_-]?\d+|(?=.*\d)[\da-f-]{8,})$/i;

function isReference(text: string): boolean {
  if (!/^[A-Za-z\d-]{5,40}$/.test(text)) return false;
  // A date, a route, a numbered step, or a title.
  if (
    /^\d{4}-\d\d-\d\d|^[A-Za-z]{3}-[A-Za-z]{3}\b|^[a-z]{4,}-?\d\d?$|[a-z]{3,}-[a-z]{3,}|^\d+-[a-z]{4,}/.test(
      text,
    )
  )
    return false;
  // A search: a date of eight digits, or codes and dates run together.
  if (/^20\d\d[01]\d[0-3]\d$|^[A-Z]{6}\d{6,8}$|^[A-Z]{3}\d{4,8}[A-Z]{3}\d+$/.test(text)) return false;
  return /\d|^[A-Z]{6}$/.test(text);
}

/** Removes what the segments of a path announce, as `/booking/` does a reference and `/lastname/` a name. */
export class PathScrubber {
  private readonly sensitivity: (name: string) => Sensitivity;
  private readonly announcement = memoise(20_000, (segment: string): Announcement => {
    if (mayBeAirport(segment)) return 'nothing';
    if (BEFORE_REFERENCE.test(segment)) return 'reference';
    if (BEFORE_SECRET.test(segment)) return 'secret';
    if (BEFORE_ACCOUNT.test(segment)) return 'account';
    if (BEFORE_PERSON.test(segment)) return 'person';
    // These name pages about the thing, rather than the thing.
    if (/^(?:passport|pass|(?:store|hotel|branch)-?locator)$/i.test(segment)) return 'nothing';
    return this.sensitivity(segment) === 'never' ? 'nothing' : 'value';
  });

  constructor(sensitivity: (name: string) => Sensitivity) {
    this.sensitivity = sensitivity;
  }

  announces(segment: string): boolean {
    return this.announced(segment) !== 'nothing';
  }

  scrub(text: string): string {
    return text.replace(/\/[^?&#;=\s"]*/g, (path) => this.segments(path.split('/')).join('/'));
  }

  private announced(segment: string): Announcement {
    return /^[A-Za-z_-]{3,40}$/.test(segment) ? this.announcement(segment) : 'nothing';
  }

  private segments(segments: string[]): string[] {
    for (let at = 0; at + 1 < segments.length; at++) {
      const announced = this.announced(segments[at]);
      if (announced === 'nothing') continue;
      const next = percentDecode(segments[at + 1]);
      if (announced === 'reference') this.reference(segments, PAGE.test(next) ? at + 2 : at + 1);
      else if (this.isPersonal(announced, segments[at], next)) segments[at + 1] = REDACTED;
    }
    return segments;
  }

  private isPersonal(announced: Announcement, name: string, value: string): boolean {
    if (announced === 'secret') return /^(?=.*\d)[\w.~-]{12,}$/.test(value);
    if (announced === 'person') return FULL_NAME.test(value);
    if (announced === 'account') return FULL_NAME.test(value) || ACCOUNT_ID.test(value);
    const sensitivity = this.sensitivity(name);
    if ((sensitivity === 'address' || sensitivity === 'user_id') && !/[\d +]/.test(value)) return false;
    return !PAGE.test(value) && isPersonalValue(sensitivity, value);
  }

  /** A surname often stands next to the reference, since the two together open a booking. */
  private reference(segments: string[], at: number): void {
    const isName = (segment: string = ''): boolean =>
      /^[\p{L}' -]{2,40}$/u.test(percentDecode(segment)) && !PAGE.test(segment);
    const isDate = (segment: string = ''): boolean => /^\d{4}-\d\d-\d\d|^\d{6,8}$/.test(segment);
    const [first = '', second = ''] = segments.slice(at, at + 2);
    if (isReference(first) && !(/^[A-Z]{6}$/.test(first) && isDate(second))) {
      segments[at] = REDACTED;
      if (isName(second)) segments[at + 1] = REDACTED;
    } else if (
      /^\p{Lu}/u.test(first) &&
      !/^[A-Z]{3}$/.test(first) &&
      isName(first) &&
      /^(?=.*[A-Z])[A-Z\d]{6}$/.test(second)
    ) {
      segments.fill(REDACTED, at, at + 2);
    }
  }
}
