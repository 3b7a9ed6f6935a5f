import { z } from 'zod';
import * as answers from '../answers.js';
import { auditEntry } from '../../engine/audit.js';
import { FEED_LENGTH } from '../../engine/feed.js';
import { listAudit } from '../audit.js';
import type { Awaitable, Directory } from '../../engine/directory.js';
import { explainPair } from '../explain.js';
import { exportSubject } from '../export.js';
import { listDecisions } from '../feed.js';
import { CANDIDATES_SHOWN, lookUpCookie, lookUpTraveller, search, type Subject } from '../lookup.js';
import { forget, lookUpPerson } from '../person.js';
import { reviewQueue } from '../queue.js';
import type { PersonRequest } from '../reach.js';
import { MOST_RESOLVED_EVENTS, resolve, USUAL_MIN_PROBABILITY } from '../../engine/resolve.js';
import { listRulings, rule, undo } from '../rulings.js';
import { MOST_SIMILAR, similarTravellers } from '../similar.js';
import { TripstitchError } from '../../support/errors.js';
import { LIMITS } from '../../input/events/limits.js';
import { integer } from '../../settings/fields.js';
import type { ResolveSettings } from '../../settings/groups/resolve.js';
import type { Scope } from '../../settings/tokens.js';
import type { Caller } from './access.js';

/** What holds for every request to one server. */
export interface Serving extends ResolveSettings {
  /** Whether the data is simulated. */
  synthetic?: boolean;
}

/** One route of the API, at `/v1/<name>`. A GET takes its input as a query, and a POST as JSON. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  method: 'GET' | 'POST';
  /** The last part of its path, where that is not its name. */
  path?: string;
  /** By default, `read`. */
  scope?: Scope;
  summary: string;
  input: Input;
  output: Output;
  /** The most bytes of its body, where that is not the server's usual limit. */
  bodyLimit?: number;
  /** How many of its requests may be under way at once, where each is so costly that the usual number is too many. */
  places?: number;
  /** Statuses of failure beyond those that any route may give. */
  failures: (404 | 409)[];
  answer(
    directory: Directory,
    input: z.output<Input>,
    context: Caller & Serving,
  ): Awaitable<z.output<Output>>;
}

function operation<Input extends z.ZodObject, Output extends z.ZodType>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return definition;
}

// Ids go in queries and bodies. In a path, an id such as ".." would be rewritten on its way here.
const id = z
  .string({ error: 'expected an id' })
  // As in events, or an erasure could miss its cookie.
  .trim()
  .min(1, 'expected an id')
  .max(LIMITS.idLength, `an id has at most ${LIMITS.idLength} characters`)
  .refine((text) => !/\p{Cs}/u.test(text), 'an id must be valid Unicode');

const PROBABILITY = { error: 'expected a probability from 0 to 1' };
const probability = z.number(PROBABILITY).min(0, PROBABILITY).max(1, PROBABILITY);
const minProbability = probability
  .optional()
  .describe('Leave out links that are less probable, and their trips');
/** In a query it comes as text, and an empty one must not pass for 0. */
const certainty = {
  minProbability: z
    .preprocess((text) => (typeof text === 'string' && text.trim() !== '' ? Number(text) : text), probability)
    .optional()
    .describe(minProbability.description ?? ''),
};

const pair = z
  .strictObject({ cookieId: id, otherCookieId: id })
  .refine(({ cookieId, otherCookieId }) => cookieId !== otherCookieId, 'give two different cookies');

const ruledPair = pair.safeExtend({
  force: z
    .boolean()
    .optional()
    .describe('Go ahead even if that overrides another ruling, or parts the cookies of a login'),
});

const subject = z.strictObject(
  {
    cookieId: id.optional().describe('Give either this or travellerId'),
    travellerId: id.optional().describe('Give either this or cookieId'),
  },
  {
    error: (issue) =>
      issue.code === 'unrecognized_keys' && issue.keys.includes('login')
        ? 'a login must stay out of URLs, which proxies log: POST it to /v1/lookup or /v1/export'
        : undefined,
  },
);

function subjectOf({ cookieId, travellerId }: z.output<typeof subject>): Subject {
  if (cookieId !== undefined && travellerId === undefined) return { cookieId };
  if (travellerId !== undefined && cookieId === undefined) return { travellerId };
  throw new TripstitchError('TRIPSTITCH_BAD_REQUEST', 'give either cookieId or travellerId');
}

const person = z
  .strictObject({
    login: id.optional().describe("A source's user id, or a userKey"),
    cookieId: id.optional(),
    travellerId: id.optional(),
    id: id.optional().describe("A cookie's or a traveller's id"),
    includeLinked: z
      .boolean()
      .optional()
      .describe("Whether to reach linked cookies too. A traveller's id always does"),
    minProbability,
    dryRun: z.boolean().optional().describe('Only say which cookies would be reached'),
  })
  .describe('Give one of login, cookieId, travellerId and id');

function requestOf(input: z.output<typeof person>): PersonRequest {
  const { includeLinked, minProbability: least, dryRun, ...names } = input;
  const given = Object.entries(names).filter(([, value]) => value !== undefined);
  if (given.length === 1)
    return {
      subject: Object.fromEntries(given) as PersonRequest['subject'],
      includeLinked,
      minProbability: least,
      dryRun,
    };
  throw new TripstitchError(
    'TRIPSTITCH_BAD_REQUEST',
    'give either cookieId or travellerId, or else id or login',
  );
}

const page = z.strictObject({ limit: integer(1, 1000).default(100), offset: integer(0).default(0) });

export const OPERATIONS = {
  status: operation({
    method: 'GET',
    summary: 'The size of the pool, and the model in use',
    input: z.strictObject({}),
    output: answers.statusAnswer,
    failures: [],
    answer: (directory, _input, { synthetic }) => ({ ...directory.status(), synthetic }),
  }),
  feed: operation({
    method: 'GET',
    summary: `The latest match or retraction of up to ${FEED_LENGTH} pairs, newest first`,
    input: z.strictObject(certainty),
    output: answers.feedAnswer,
    failures: [],
    answer(directory, { minProbability: least = 0 }) {
      const { decisions } = listDecisions(directory);
      return { decisions: decisions.filter((one) => one.type === 'retraction' || one.probability >= least) };
    },
  }),
  queue: operation({
    method: 'GET',
    summary: "The links most worth a look: each traveller's weakest, with the most pairs at stake first",
    input: page.pick({ limit: true }),
    output: answers.queueAnswer,
    places: 2,
    failures: [],
    answer: (directory, { limit }) => reviewQueue(directory, limit),
  }),
  caller: operation({
    method: 'GET',
    summary: 'The name and scopes of the token that was sent',
    input: z.strictObject({}),
    output: answers.callerAnswer,
    failures: [],
    answer: (_directory, _input, caller) => caller,
  }),
  resolve: operation({
    method: 'POST',
    summary: 'Whose cookie this is, judged from the events in the request. Nothing is stored',
    input: z.strictObject({
      events: z
        .array(z.unknown(), { error: 'expected a list of events' })
        .min(1, 'send at least one event')
        .max(MOST_RESOLVED_EVENTS, `send at most ${MOST_RESOLVED_EVENTS} events`)
        .describe("One cookie's latest events, in any supported source"),
      minProbability: minProbability.describe(
        `The least probability of a match, by default ${USUAL_MIN_PROBABILITY}. It is raised to the service's resolveFloor`,
      ),
    }),
    output: answers.resolveAnswer,
    bodyLimit: LIMITS.recordLength,
    places: 8,
    failures: [],
    answer: (directory, input, { resolveFloor, scopes }) =>
      resolve(directory, input, { resolveFloor, trustsLogins: scopes.includes('privacy') }),
  }),
  search: operation({
    method: 'GET',
    summary: 'Look up an id of either kind. The answer is empty if it is unknown',
    input: z.strictObject({ id, ...certainty }),
    output: answers.searchAnswer,
    failures: [],
    answer: (directory, input) => search(directory, input.id, input.minProbability),
  }),
  cookie: operation({
    method: 'GET',
    summary: "A cookie's trips, habits, traveller and matches",
    input: z.strictObject({
      cookieId: id,
      ...certainty,
      candidates: integer(0, CANDIDATES_SHOWN)
        .optional()
        .describe(
          `How many to list, by default ${CANDIDATES_SHOWN}. With 0 the cookie never has to be scored`,
        ),
    }),
    output: answers.cookieAnswer,
    failures: [404],
    answer: (directory, input) =>
      lookUpCookie(directory, input.cookieId, input.minProbability, input.candidates),
  }),
  traveller: operation({
    method: 'GET',
    summary: "A traveller's cookies, trips and habits, by its own id or by one of its cookies",
    input: subject.extend(certainty),
    output: answers.travellerAnswer,
    failures: [404],
    answer: (directory, input) => lookUpTraveller(directory, subjectOf(input), input.minProbability),
  }),
  explain: operation({
    method: 'GET',
    summary: 'Why two cookies are one traveller, or why not',
    input: pair,
    output: answers.pairAnswer,
    failures: [404],
    answer: (directory, { cookieId, otherCookieId }) => explainPair(directory, cookieId, otherCookieId),
  }),
  similar: operation({
    method: 'GET',
    summary: 'Other travellers who search like this one, most alike first',
    input: subject.extend({
      limit: z.coerce.number({ error: 'expected a number' }).int().min(1).max(MOST_SIMILAR).default(10),
    }),
    output: answers.similarAnswer,
    places: 2,
    failures: [404],
    answer: (directory, input) => similarTravellers(directory, subjectOf(input), input.limit),
  }),
  rulings: operation({
    method: 'GET',
    summary: 'The rulings in force, or those that name one cookie, newest first',
    input: page.extend({ cookieId: id.optional() }),
    output: answers.rulingsAnswer,
    failures: [],
    answer: listRulings,
  }),
  link: operation({
    method: 'POST',
    scope: 'review',
    summary: 'Rule that two cookies are one person. The answer is the pair as it then stands',
    input: ruledPair,
    output: answers.ruledAnswer,
    failures: [404, 409],
    answer: (directory, input, { name }) => rule(directory, { kind: 'link', ...input }, name),
  }),
  unlink: operation({
    method: 'POST',
    scope: 'review',
    summary: 'Rule that two cookies are different people. The answer is the pair as it then stands',
    input: ruledPair,
    output: answers.ruledAnswer,
    failures: [404, 409],
    answer: (directory, input, { name }) => rule(directory, { kind: 'unlink', ...input }, name),
  }),
  undo: operation({
    method: 'POST',
    scope: 'review',
    summary: 'Withdraw the ruling on a pair. The answer is the pair as it then stands',
    input: pair,
    output: answers.ruledAnswer,
    failures: [404],
    answer: (directory, input, { name }) => undo(directory, input, name),
  }),
  lookup: operation({
    method: 'POST',
    scope: 'privacy',
    summary:
      "A person's cookies, trips and habits, with the cookies that are only linked to them listed apart",
    input: person,
    output: answers.personAnswer,
    failures: [404],
    answer: (directory, input) => lookUpPerson(directory, requestOf(input)),
  }),
  export: operation({
    method: 'GET',
    scope: 'privacy',
    summary: "All that is held on one cookie, or on all of a traveller's",
    input: subject.extend(certainty),
    output: answers.exportAnswer,
    failures: [404],
    answer: (directory, input, { name }) =>
      exportSubject(directory, { subject: subjectOf(input), minProbability: input.minProbability }, name),
  }),
  exportPerson: operation({
    method: 'POST',
    path: 'export',
    scope: 'privacy',
    summary: 'All that is held on a login, a cookie or a traveller',
    input: person,
    output: answers.exportAnswer,
    failures: [404],
    answer: (directory, input, { name }) => exportSubject(directory, requestOf(input), name),
  }),
  forget: operation({
    method: 'POST',
    scope: 'privacy',
    summary:
      'Erase the cookies of a login, one cookie or a traveller, for good. A cookieId is barred even if it is unknown',
    input: person,
    output: answers.forgetAnswer,
    failures: [404],
    answer: (directory, input, { name }) => forget(directory, requestOf(input), name),
  }),
  audit: operation({
    method: 'GET',
    scope: 'privacy',
    summary: 'Who made each ruling, export and erasure, and when, newest first',
    input: page.extend(auditEntry.pick({ id: true, action: true, by: true }).partial().shape),
    output: answers.auditAnswer,
    failures: [],
    answer: listAudit,
  }),
};
