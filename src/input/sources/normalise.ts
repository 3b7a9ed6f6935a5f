import type { ClickEvent } from '../events/event.js';
import { LIMITS } from '../events/limits.js';
import { memoise } from '../../support/memo.js';
import { REDACTED } from '../events/personal-names.js';
import { isEmail, Scrubber } from '../events/scrub.js';
import { isDistinctive, scrubLogin } from '../events/scrub-login.js';
import { type TimeProblem, TimeReader } from '../events/time.js';
import { hostOf, pathStart } from '../events/url.js';
import { createAgentParser, isVisitorsAgent } from '../events/user-agent.js';
import { isHashedUserId, keyedHash } from '../events/user-key.js';
import type { InputSettings } from '../../settings/groups/input.js';
import { Choices, type RawEvent } from '../events/raw-event.js';
import { allows, type Statement, statementOf } from '../records/consent.js';
import { isNoValue, unwrap } from '../records/fields.js';
import { Identity } from './identity.js';
import { readId, tidyId } from '../records/ids.js';
import { ambiguousDate, OptionalFields } from './optional-fields.js';
import { personalNames } from '../records/paths.js';
import { type Outcome, type Refusal, refuse, type SetAsideReason } from './outcome.js';

const NO_COOKIE_ID =
  'cookieId is absent or empty; if your records call it something else, set --mapping cookieId=NAME';

/** No event happens after it has arrived, so a time that is further ahead than this is a wrong clock's. */
const CLOCK_SLACK_MS = 3_600_000;

function badTime(problem: TimeProblem, value: unknown): Refusal {
  if (value == null || (typeof value === 'string' && isNoValue(value.trim()))) {
    return refuse(
      'missing_timestamp',
      'timestamp is absent or empty; if your records call it something else, set --mapping timestamp=NAME',
    );
  }
  switch (problem) {
    case 'ambiguous':
      return ambiguousDate('timestamp', value);
    case 'out_of_range':
      return refuse('timestamp_out_of_range', 'timestamp is not within the years 1995 to 2099');
    case 'rounded':
      return refuse(
        'invalid_timestamp',
        'timestamp was rounded by a spreadsheet, as in 1.7E+12: export the column as text',
      );
    case 'invalid':
      return refuse(
        'invalid_timestamp',
        'timestamp is neither a time such as 2025-01-31T09:30:00Z nor an epoch time',
      );
  }
}

function setAside(reason: SetAsideReason): Outcome {
  return { kind: 'set_aside', reason };
}

/** The login as the source spells it. Empty if there is none. */
function userIdOf({ userKey, userId }: RawEvent): string {
  if (userKey === undefined && userId === undefined) return '';
  const id = readId(userKey) || readId(userId);
  return typeof id === 'string' && !isNoValue(id) ? tidyId(id) : '';
}

/** A sender that has no cookie may put the login in its place, and a dead letter then holds its hash, or nothing. */
function isLogin(cookieId: string, userId: string, { cookieless }: RawEvent): boolean {
  return (
    isEmail(cookieId) ||
    cookieId === REDACTED ||
    (cookieless === true && (cookieId === userId || isHashedUserId(cookieId)))
  );
}

/** Checks a record's values, and derives what follows from them, short of the trip in the URL. */
export class Normaliser {
  private readonly settings: InputSettings;
  private readonly times: TimeReader;
  private readonly optional: OptionalFields;
  private readonly identity: Identity;
  private readonly agentOf = createAgentParser();
  private readonly hostOf = memoise(20_000, hostOf);

  constructor(settings: InputSettings) {
    this.settings = settings;
    this.times = new TimeReader(settings);
    this.optional = new OptionalFields(this.times, new Scrubber(personalNames(settings)));
    this.identity = new Identity(settings, this.optional);
  }

  read(raw: RawEvent): Outcome {
    this.optional.notes = undefined;
    this.optional.refusal = undefined;
    const outcome = this.decide(raw);
    if (outcome.kind !== 'event' || outcome.event.consent === false) {
      const [site, url] = [unwrap(raw.site), unwrap(raw.url)];
      const host =
        typeof site === 'string' && site !== ''
          ? site
          : typeof url === 'string'
            ? this.siteOf(url)
            : undefined;
      if (host !== undefined && host.length <= LIMITS.idLength) outcome.site = host;
    }
    return outcome;
  }

  private decide(raw: RawEvent): Outcome {
    if (raw.anonymous) return setAside('no_consent');
    const statement = raw.consent === undefined ? undefined : statementOf(raw.consent);
    const consent = statement === undefined ? undefined : this.isGrant(statement);
    const { identity } = this;
    const id = readId(raw.cookieId);
    if (consent !== false && raw.unreadConsent?.refuses)
      return { kind: 'set_aside', reason: 'unread_consent', field: raw.unreadConsent.path };
    if (typeof id !== 'string' || id === '') {
      if (consent === false) return setAside('no_consent');
      if (raw.call === 'not_a_visit') return setAside('not_a_visit');
      if (typeof id !== 'string') return refuse('invalid_cookie_id', `cookieId ${id.problem}`);
      const hasLogin = raw.cookieless === undefined && userIdOf(raw) !== '';
      return raw.cookieless || hasLogin ? setAside('no_cookie') : refuse('missing_cookie_id', NO_COOKIE_ID);
    }
    const cookieId = identity.spelling(id);
    if (identity.isPlaceholder(cookieId)) return setAside('placeholder_cookie');

    const time = unwrap(raw.timestamp);
    const timestamp = raw.clock ? this.byServer(this.times.time(time), raw.clock) : this.times.time(time);
    if (consent === false) return this.refusal(raw, cookieId, timestamp, statement === false);
    if (raw.call === 'not_a_visit') return setAside('not_a_visit');
    const userId = userIdOf(raw);
    if (isLogin(id, userId, raw)) return setAside('no_cookie');
    const identifiers = identity.identifiers(raw.identifiers);
    // Only an event can carry identifiers.
    if (raw.call === 'identify' && (identifiers === undefined || typeof timestamp !== 'number'))
      return this.identify(raw, cookieId, timestamp);
    if (typeof timestamp !== 'number') return badTime(timestamp, time);

    const event = this.optional.read(raw, cookieId, timestamp);
    if (this.optional.refusal) return this.optional.refusal;
    const agent = this.addAgent(event, raw);
    if (agent === 'crawler') return setAside('crawler');
    if (event.url !== undefined) event.site ??= this.siteOf(event.url);
    event.consent = consent;
    event.userKey = identity.login(raw);
    event.identifiers = identifiers;
    if (agent === 'visitor') event.ip = identity.address(raw.ip);
    if (event.userKey !== undefined && scrubLogin(event, userId)) this.optional.note('scrubbed');
    if (event.eventId !== undefined) event.eventId = this.eventId(event.eventId, userId);
    if (raw.unreadConsent === undefined) return { kind: 'event', event, notes: this.optional.notes };
    this.optional.note('ignored_consent');
    return { kind: 'event', event, notes: this.optional.notes, field: raw.unreadConsent.path };
  }

  private isGrant(statement: Statement): boolean {
    const isChoices = statement instanceof Choices;
    const answer = isChoices ? allows(statement, this.settings.consentCategories) : statement;
    if (answer === 'unknown') this.optional.note(isChoices ? 'unknown_consent_category' : 'unknown_consent');
    return answer === true;
  }

  /** It must get through whatever else is wrong with its record, and must carry nothing else. */
  private refusal(raw: RawEvent, cookieId: string, time: number | TimeProblem, isPlainNo: boolean): Outcome {
    const isTimed = typeof time === 'number';
    const event: ClickEvent = { cookieId, timestamp: isTimed ? time : LIMITS.earliestTime, consent: false };
    const rule = this.settings.consentRule ?? unwrap(raw.consentRule) ?? (isPlainNo ? 'final' : 'latest');
    // Without its time, no grant can be known to be later.
    if (isTimed && rule === 'latest') event.consentRule = 'latest';
    return { kind: 'event', event, notes: this.optional.notes };
  }

  /** One that holds personal data is hashed, since with that part removed, different events would share an id. */
  private eventId(id: string, userId: string): string | undefined {
    if (this.identity.isPlaceholder(id)) return undefined;
    const isPersonal = /@|%40/.test(id) || (id.includes(userId) && isDistinctive(userId));
    return isPersonal ? keyedHash(`\0event\0${id}`, this.settings.userKeySecret) : id;
  }

  /** As Segment does, this keeps the time from the event to its sending, and counts it back from its arrival. */
  private byServer(time: number | TimeProblem, clock: NonNullable<RawEvent['clock']>): number | TimeProblem {
    const [received, sent] = [this.times.time(clock.received), this.times.time(clock.sent)];
    if (typeof received !== 'number' || (typeof time !== 'number' && time !== 'out_of_range')) return time;
    const own = typeof time === 'number' ? time : Infinity;
    const moved = typeof sent === 'number' ? received - (sent - own) : own;
    const corrected = moved > received + CLOCK_SLACK_MS || moved < LIMITS.earliestTime ? received : moved;
    if (Math.abs(corrected - own) > CLOCK_SLACK_MS) this.optional.note('device_clock');
    return corrected;
  }

  private identify(raw: RawEvent, cookieId: string, time: number | TimeProblem): Outcome {
    const userKey = this.identity.login(raw);
    const { notes } = this.optional;
    if (userKey === undefined) {
      return {
        kind: 'set_aside',
        reason: notes?.includes('placeholder_login') ? 'placeholder_login' : 'not_a_visit',
      };
    }
    return {
      kind: 'identify',
      cookieId,
      userKey,
      timestamp: typeof time === 'number' ? time : undefined,
      notes,
    };
  }

  /** Says whose the agent is. */
  private addAgent(event: ClickEvent, raw: RawEvent): 'visitor' | 'server' | 'crawler' {
    if (event.userAgent === undefined) return 'visitor';
    const agent = this.agentOf(event.userAgent);
    if (
      agent.crawler &&
      event.conversion !== undefined &&
      raw.sender !== 'app' &&
      !isVisitorsAgent(event.userAgent)
    ) {
      // Scripts do not book: it is the site's own server, in a source that does not say so.
      event.userAgent = undefined;
      return 'server';
    }
    event.browser ??= agent.browser;
    event.os ??= agent.os;
    event.device ??= agent.device;
    if (!agent.crawler || this.settings.keepCrawlers) return 'visitor';
    // The event may be read again, as when `produce` sends it, and will not say then that an app sent it.
    event.userAgent = undefined;
    return raw.sender === 'app' ? 'visitor' : 'crawler';
  }

  private siteOf(url: string): string | undefined {
    return this.hostOf(url.slice(0, Math.min(pathStart(url), LIMITS.textLength))) || undefined;
  }
}
