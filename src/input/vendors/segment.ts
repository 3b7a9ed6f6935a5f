import { Choices, isObject, type RawEvent } from '../events/raw-event.js';
import { systemName } from '../events/user-agent.js';
import { isHashedUserId } from '../events/user-key.js';
import { readConsent } from '../sources/consent.js';
import { nested, type RecordView } from '../sources/fields.js';
import { textOf, textsOf, travelProperties, type Vendor } from './vendor.js';

function choicesOf(view: RecordView): Choices | undefined {
  const { context } = view.record;
  if (isObject(context) && !Object.keys(context).some((key) => /^consent/i.test(key))) return undefined;
  const preferences = view.entries('context.consent.categoryPreferences');
  if (preferences.length > 0) {
    const named = (answer: boolean): string[] =>
      preferences.filter(([, value]) => readConsent(value) === answer).map(([name]) => name);
    return new Choices(named(true), named(false));
  }
  // RudderStack. Its SDK gives OneTrust's allowed ids as a list or as a map from id to name.
  const [allowed, denied] = ['allowed', 'denied'].map((answer) => {
    const ids = nested(view.get(`context.consentManagement.${answer}ConsentIds`));
    return isObject(ids) ? Object.keys(ids) : ids;
  });
  if (denied === undefined && allowed === undefined) return undefined;
  const choices = new Choices(textsOf(allowed), textsOf(denied));
  // Its older mobile SDKs list only what is denied.
  if (allowed === undefined && choices.denied?.length) choices.allowed.push('others', 'unlisted');
  return choices;
}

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
  owns: (view) => view.has('anonymousId') || view.has('messageId'),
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
    const type = view.get('type');
    const previousId = textOf(view.get('previousId'));
    if (type === 'identify') raw.call = 'identify';
    if (type === 'group') raw.call = 'not_a_visit';
    if (type === 'alias' || (type === undefined && previousId !== '')) readAlias(raw, previousId);
    // On a page call the properties win, as they do in Segment: the context can lag in a single-page app.
    if (type === 'page') raw.url = view.get('properties.url') ?? raw.url;
    if (view.get('event') === 'Order Completed') raw.conversion ??= view.get('properties.total');
    // An app's own word is better than its HTTP library's.
    if (!textOf(raw.userAgent).startsWith('Mozilla')) {
      raw.os = systemName(textOf(view.get('context.os.name')));
      raw.device = view.get('context.device.model');
    }
    // `timestamp` is already corrected, or was set on purpose.
    const sent = view.get('timestamp') === undefined ? view.get('sentAt') : undefined;
    raw.clock = { received: view.get('receivedAt'), sent };
    raw.cookieless = raw.userId !== undefined;
    raw.consent = choicesOf(view);
  },
};
