import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { TripstitchError } from '../../support/errors.js';
import { memoise } from '../../support/memo.js';
import type { HttpSettings } from '../../settings/groups/http.js';
import { type Scope, SCOPES } from '../../settings/tokens.js';

export interface Caller {
  /** What the audit record calls them. No named token can have brackets in its name. */
  name: string;
  scopes: Scope[];
}

/** Every request asks this of its host, and the answer takes longer than a lookup does. */
export const isLoopback: (host: string) => boolean = memoise(64, (host: string) => {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  const family = isIP(address);
  if (family === 0) return address.toLowerCase() === 'localhost';
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return loopback.check(address, family === 4 ? 'ipv4' : 'ipv6');
});

const PROXY_HEADERS = ['forwarded', 'via', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip'];

const isLocalName = memoise(64, (host: string) => isLoopback(URL.parse(`http://${host}`)?.hostname ?? ''));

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
  return hash('sha256', text, 'buffer');
}

/** A named token comes first, so one whose secret is also the shared token's keeps its name and its limits. */
export function tokensOf({ httpToken, httpTokens = [] }: HttpSettings): (Caller & { secret: string })[] {
  if (httpToken === undefined) return httpTokens;
  return [...httpTokens, { name: '(shared token)', scopes: [...SCOPES], secret: httpToken }];
}

/** The function that it returns throws unless a request may see personal data. */
export function createIdentifier(settings: HttpSettings): (headers: IncomingHttpHeaders) => Caller {
  const tokens = tokensOf(settings).map(({ secret, ...caller }) => ({ caller, digest: digest(secret) }));
  return (headers) => identifyCaller(headers, tokens, settings.httpHost);
}

function identifyCaller(
  headers: IncomingHttpHeaders,
  tokens: { caller: Caller; digest: Buffer }[],
  httpHost: string,
): Caller {
  if (tokens.length > 0) {
    const offered = digest(offeredToken(headers.authorization));
    const token = tokens.find((one) => timingSafeEqual(offered, one.digest));
    if (token) return token.caller;
    throw new TripstitchError(
      'TRIPSTITCH_UNAUTHORIZED',
      'the token is missing or wrong: send TRIPSTITCH_HTTP_TOKEN as a bearer token, or as the password in a browser',
    );
  }
  if (!isLoopback(httpHost)) {
    throw new TripstitchError(
      'TRIPSTITCH_UNAUTHORIZED',
      'the API is closed because it is not on loopback and has no token: start it with TRIPSTITCH_HTTP_TOKEN',
    );
  }
  // Any site can point its own name at 127.0.0.1 (DNS rebinding), but its requests then carry that name.
  if (!isLocalName(headers.host ?? '')) {
    throw new TripstitchError(
      'TRIPSTITCH_FORBIDDEN',
      'without a token the API answers only to localhost: use that name, or set TRIPSTITCH_HTTP_TOKEN',
    );
  }
  // A proxy on this machine would pass the whole network off as local.
  if (PROXY_HEADERS.some((name) => headers[name] !== undefined)) {
    throw new TripstitchError(
      'TRIPSTITCH_FORBIDDEN',
      'without a token the API does not answer through a proxy: start it with TRIPSTITCH_HTTP_TOKEN',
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
