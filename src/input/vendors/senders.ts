// Who sent a record: a browser, the site's app, or the site's own server on a visitor's behalf.
import type { RawEvent } from '../events/raw-event.js';
import { isVisitorsAgent } from '../events/user-agent.js';
import { textOf } from '../records/fields.js';

const APP =
  /\b(?:ios|iphone|android|andr|rn|swift|kotlin|react\W?native|flutter|unity|kmp|xamarin|cordova)\b/i;
const SERVER =
  /\b(?:node(?:js)?|python|py|ruby|rb|rails|scala|php|java|jdk|go|golang|net|dotnet|csharp|rust|rs|clojure|elixir|edge|server|http|batch)\b/i;

/** By the name of the library that sent it, such as `analytics-node` or `posthog-ios`. */
export function senderOf(library: unknown): RawEvent['sender'] {
  const name = textOf(library).replaceAll('_', ' ');
  return APP.test(name) ? 'app' : SERVER.test(name) ? 'server' : undefined;
}

/**
 * A server's agent, system and address are its own, and so is the place that a vendor derives from that address.
 * One that passes on the visitor's agent or browser is taken to pass on the address too.
 */
export function dropServersOwn(raw: RawEvent, { isPlaceStated = false } = {}): void {
  if (raw.sender !== 'server' || isVisitorsAgent(textOf(raw.userAgent))) return;
  raw.userAgent = undefined;
  if (raw.browser !== undefined) return;
  raw.os = raw.device = raw.ip = undefined;
  if (!isPlaceStated) raw.city = raw.country = undefined;
}
