import { foldName } from '../../settings/field-names.js';
import { isObject, type RawEvent } from '../events/raw-event.js';
import { systemName } from '../events/user-agent.js';
import { isHashedUserId } from '../events/user-key.js';
import { choicesByAnswer, choicesByList, type Statement, statementOf } from '../records/consent.js';
import { nested, type RecordView, textOf } from '../records/fields.js';
import { dropServersOwn, senderOf } from './senders.js';
import { travelProperties, type Vendor } from './vendor.js';

/** Segment's preferences, or RudderStack's lists. To Segment, an empty `consent` says nothing, but empty preferences refuse. */
function consentOf(view: RecordView): Statement | undefined {
  const { context } = view.record;
  if (isObject(context) && !Object.keys(context).some((key) => /^consent/i.test(key))) return undefined;
  const whole = nested(view.get('context.consent'));
  const columns = view.withPrefix('context.consent.categoryPreferences').filter(([name]) => name !== '');
  const ids = (answer: string): unknown => view.get(`context.consentManagement.${answer}ConsentIds`);
  return (
    (isObject(whole) && Object.keys(whole).length === 0 ? undefined : statementOf(whole)) ??
    statementOf(view.get('context.consent.categoryPreferences')) ??
    (columns.length > 0 ? choicesByAnswer(columns) : undefined) ??
    choicesByList(ids('allowed'), ids('denied'))
  );
}

/** Segment also gives the channel `server` to calls from its own libraries for apps and browsers. */
function senderIn(view: RecordView): RawEvent['sender'] {
  const library = view.get('context.library.name');
  const channel = view.get('channel');
  if (/analytics\.js|javascript/i.test(textOf(library))) return undefined;
  return senderOf(library) ?? (channel === 'server' ? 'server' : channel === 'mobile' ? 'app' : undefined);
}

/** A warehouse's rows do not name their type of call, but its tables do. */
const CALL_OF_TABLE = new Map<string | undefined, string>([
  ['identifies', 'identify'],
  ['groups', 'group'],
]);

/** Ids from one source are spelled alike, whatever their digits. */
function shapeOf(id: string): string {
  return id.includes('@') ? '@' : id.replace(/[\da-f]{4,}(?![g-z])|\d+/gi, '0');
}

/** An alias ties a login to a cookie or to an older login, and does not say which. */
function readAlias(raw: RawEvent, previousId: string): void {
  const isCookie =
    previousId === raw.cookieId ||
    (previousId !== '' &&
      !previousId.includes('@') &&
      !isHashedUserId(previousId) &&
      shapeOf(previousId) !== shapeOf(textOf(raw.userId)));
  raw.call = isCookie ? 'identify' : 'not_a_visit';
  if (isCookie) raw.cookieId = previousId;
}

export const segment: Vendor = {
  owns: (view) =>
    view.has('anonymousId') ||
    view.has('messageId') ||
    ['type', 'userId', 'context'].every((name) => view.has(name)),
  paths: {
    cookieId: ['anonymousId'],
    timestamp: ['timestamp', 'originalTimestamp', 'sentAt', 'receivedAt'],
    url: ['context.page.url', 'properties.url', 'url'],
    userAgent: ['context.userAgent'],
    city: ['context.location.city'],
    country: ['context.location.country'],
    language: ['context.locale'],
    eventId: ['messageId', 'id'],
    userId: ['userId'],
    ip: ['context.ip', 'request_ip'],
    conversion: ['properties.revenue', 'revenue'],
    // In a warehouse, properties are columns with no prefix.
    ...travelProperties('properties.', ''),
  },
  adjust(raw, view) {
    const type = view.get('type') ?? CALL_OF_TABLE.get(view.options.table);
    const previousId = textOf(view.get('previousId'));
    if (type === 'identify') raw.call = 'identify';
    if (type === 'group') raw.call = 'not_a_visit';
    if (type === 'alias' || (type === undefined && previousId !== '')) readAlias(raw, previousId);
    // On a page call the properties win, as they do in Segment: the context can lag in a single-page app.
    if (type === 'page') raw.url = view.get('properties.url') ?? raw.url;
    // A warehouse spells it `order_completed`.
    if (foldName(textOf(view.get('event'))) === 'ordercompleted')
      raw.conversion ??= view.get(['properties.total', 'total']);
    // An app's own word is better than its HTTP library's.
    if (!textOf(raw.userAgent).startsWith('Mozilla')) {
      raw.os = systemName(textOf(view.get('context.os.name')));
      raw.device = view.get('context.device.model');
    }
    // `timestamp` is already corrected, or was set on purpose.
    const sent = view.get('timestamp') === undefined ? view.get('sentAt') : undefined;
    raw.clock = { received: view.get('receivedAt'), sent };
    raw.cookieless = raw.userId !== undefined;
    raw.consent = consentOf(view);
    raw.sender = senderIn(view);
    // RudderStack notes where a request came from, and its warehouses copy that to an empty `context_ip`.
    if (raw.sender === 'server' && raw.ip === view.get('request_ip')) raw.ip = undefined;
    dropServersOwn(raw, { isPlaceStated: true });
  },
};
