import type { z } from 'zod';
import { errorAnswer, NO_SUCH_ROUTE } from '../answers.js';
import { type ErrorCode, messageOf, TripstitchError } from '../../support/errors.js';
import type { ClientSettings } from '../../settings/groups/client.js';
import type { HttpSettings } from '../../settings/groups/http.js';
import { OPERATIONS } from './operations.js';
import { serverUrl } from './server-url.js';

type Operations = typeof OPERATIONS;

export type Client = <Name extends keyof Operations>(
  name: Name,
  input: z.input<Operations[Name]['input']>,
) => Promise<z.output<Operations[Name]['output']>>;

type ApiAddress = Pick<ClientSettings, 'apiUrl'> & HttpSettings;

const TIMEOUT_MS = 60_000;

function baseUrl({ apiUrl, httpHost, httpPort }: ApiAddress): URL {
  const url = URL.parse(apiUrl ?? serverUrl(httpHost, httpPort, '127.0.0.1'));
  if (url === null || url.username + url.password !== '') {
    const message =
      "give the API's address as a plain URL in --api-url, and its token in TRIPSTITCH_HTTP_TOKEN";
    throw new TripstitchError('TRIPSTITCH_SETTINGS', message);
  }
  return new URL(url.pathname.replace(/\/?$/, '/v1/'), url);
}

export function createClient(settings: ApiAddress, timeoutMs: number = TIMEOUT_MS): Client {
  const base = baseUrl(settings);
  const headers = new Headers({ 'content-type': 'application/json' });
  if (settings.httpToken !== undefined) headers.set('authorization', `Bearer ${settings.httpToken}`);

  return async <Name extends keyof Operations>(name: Name, input: object) => {
    const { method, output, path = name } = OPERATIONS[name];
    const url = new URL(path, base);
    const request: RequestInit = {
      method,
      headers,
      redirect: 'error',
      signal: AbortSignal.timeout(timeoutMs),
    };
    if (method === 'POST') request.body = JSON.stringify(input);
    else
      for (const [key, value] of Object.entries(input))
        if (value !== undefined) url.searchParams.set(key, String(value));

    const response = await fetch(url, request).catch((error: Error) => {
      const message =
        `no answer from ${base.origin} (${messageOf(error.cause ?? error)}): ` +
        'start "tripstitch run" or "tripstitch demo --serve", or give --api-url';
      throw new TripstitchError('TRIPSTITCH_API_UNREACHABLE', message, { cause: error, retryable: true });
    });
    const body: unknown = await response.json().catch(() => undefined);
    const answer = output.safeParse(body);
    if (response.ok && answer.success) return answer.data as z.output<Operations[Name]['output']>;
    const { data: failure } = errorAnswer.safeParse(body);
    // Asking the wrong server must not pass for proof that nothing is held.
    if (failure?.message.startsWith(NO_SUCH_ROUTE))
      throw new TripstitchError('TRIPSTITCH_API_UNREACHABLE', failure.message);
    if (failure)
      throw new TripstitchError(failure.code as ErrorCode, failure.message, {
        retryable: response.status === 503,
      });
    const message = `${base.origin} did not answer as tripstitch does (HTTP ${response.status}): check --api-url`;
    // A proxy's error page, or an answer that was cut short, may pass.
    const retryable = response.status >= 500 || request.signal?.aborted;
    throw new TripstitchError('TRIPSTITCH_API_UNREACHABLE', message, { retryable });
  };
}
