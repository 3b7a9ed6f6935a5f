import type { z } from 'zod';
import { createClient } from './client.js';
import { OPERATIONS } from './operations.js';

type Operations = typeof OPERATIONS;
type Input<Name extends keyof Operations> = z.input<Operations[Name]['input']>;
/** A query's numbers are coerced from text, so their schemas would take anything. */
type Typed<Given> = {
  [Key in keyof Given]: Key extends 'minProbability' | 'limit' | 'offset' | 'candidates'
    ? number
    : Given[Key];
};

/** A method for each route, named by its `operationId` in schemas/openapi.json. */
export type ApiClient = {
  [Name in keyof Operations]: (
    ...input: object extends Input<Name> ? [input?: Typed<Input<Name>>] : [input: Typed<Input<Name>>]
  ) => Promise<z.output<Operations[Name]['output']>>;
};

export interface ApiClientOptions {
  /** A matcher's address, such as `http://127.0.0.1:8080`. */
  url: string;
  /** The secret of one of its tokens. */
  token?: string;
  /** How long a call may take. By default, a minute. */
  timeoutMs?: number;
}

/** A failed call throws a `TripstitchError`, which is `retryable` if the service was away or not ready. */
export function createApiClient({ url, token, timeoutMs }: ApiClientOptions): ApiClient {
  const call = createClient({ apiUrl: url, httpToken: token, httpHost: '', httpPort: 0 }, timeoutMs);
  const names = Object.keys(OPERATIONS) as (keyof Operations)[];
  const methods = names.map((name): unknown[] => [name, (input: object = {}) => call(name, input)]);
  return Object.fromEntries(methods) as ApiClient;
}
