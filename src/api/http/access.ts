import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { TripstitchError } from '../../errors.js';
import type { HttpSettings } from '../../settings/groups/http.js';
import { type Scope, SCOPES } from '../../settings/tokens.js';

export interface Caller {
  /** What the audit record calls them. No named token can have brackets in its name. */
  name: string;
  scopes: Scope[];
}

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  const family = isIP(address);
  if (family === 0) return address.toLowerCase() === 'localhost';
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return loopback.check(address, family === 4 ? 'ipv4' : 'ipv6');
}

/** A program sends a bearer token. A browser sends it as the password that it asked its user for. */
function offeredToken(authorization: string = ''): string {
  const [scheme, value = ''] = authorization.split(/ +/);
  if (scheme.toLowerCase() === 'bearer') return value;
  if (scheme.toLowerCase() !== 'basic') return '';
  return Buffer.from(value, 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** A named token comes first, so one whose secret is also the shared token's keeps its name and its limits. */
export function tokensOf({ httpToken, httpTokens = [] }: HttpSettings): (Caller & { secret: string })[] {
  if (httpToken === undefined) return httpTokens;
  return [...httpTokens, { name: '(shared token)', scopes: [...SCOPES], secret: httpToken }];
}

/** Throws unless the request may see personal data. */
export function identifyCaller(headers: IncomingHttpHeaders, settings: HttpSettings): Caller {
  const tokens = tokensOf(settings);
  if (tokens.length > 0) {
    const offered = digest(offeredToken(headers.authorization));
    const token = tokens.find(({ secret }) => timingSafeEqual(offered, digest(secret)));
    if (token) return { name: token.name, scopes: token.scopes };
    throw new TripstitchError(
      'TRIPSTITCH_UNAUTHORIZED',
      'the token is missing or wrong: send TRIPSTITCH_HTTP_TOKEN as a bearer token, or as the password in a browser',
    );
  }
  if (!isLoopback(settings.httpHost)) {
    throw new TripstitchError(
      'TRIPSTITCH_UNAUTHORIZED',
      'the API is closed because it is not on loopback and has no token: start it with TRIPSTITCH_HTTP_TOKEN',
    );
  }
  // Any site can point its own name at 127.0.0.1 (DNS rebinding), but its requests then carry that name.
  if (!isLoopback(URL.parse(`http://${headers.host}`)?.hostname ?? '')) {
    throw new TripstitchError(
      'TRIPSTITCH_FORBIDDEN',
      'without a token the API answers only to localhost: use that name, or set TRIPSTITCH_HTTP_TOKEN',
    );
  }
  return { name: '(local)', scopes: [...SCOPES] };
}

export function checkScope({ name, scopes }: Caller, scope: Scope): void {
  if (scopes.includes(scope)) return;
  throw new TripstitchError(
    'TRIPSTITCH_FORBIDDEN',
    `this needs the ${scope} scope, which the token ${name} lacks`,
  );
}

/** Throws if a browser sent the request for a page of another origin. Programs send neither header. */
export function checkOrigin({ origin, host, 'sec-fetch-site': site }: IncomingHttpHeaders): void {
  const own =
    site === undefined
      ? origin === undefined || URL.parse(origin)?.host === host
      : site === 'same-origin' || site === 'none';
  if (!own) throw new TripstitchError('TRIPSTITCH_FORBIDDEN', 'pages of other origins may not use this API');
}
