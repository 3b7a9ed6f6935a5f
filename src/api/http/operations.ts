import { z } from 'zod';
import * as answers from '../answers.js';
import type { Awaitable, Directory } from '../directory.js';
import { explainPair } from '../explain.js';
import { exportSubject } from '../export.js';
import { FEED_LENGTH } from '../feed.js';
import { lookUpCookie, lookUpTraveller, search, type Subject } from '../lookup.js';
import { forget, rule } from '../rulings.js';
import { MOST_SIMILAR, similarTravellers } from '../similar.js';
import { TripstitchError } from '../../errors.js';
import { LIMITS } from '../../input/events/limits.js';

/** One route of the API, at `/v1/<name>`. A GET takes its input as a query, and a POST as JSON. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  method: 'GET' | 'POST';
  summary: string;
  input: Input;
  output: Output;
  /** Statuses of failure beyond those that any route may give. */
  failures: number[];
  answer(directory: Directory, input: z.output<Input>): Awaitable<z.output<Output>>;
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

const pair = z
  .strictObject({ cookieId: id, otherCookieId: id })
  .refine(({ cookieId, otherCookieId }) => cookieId !== otherCookieId, 'give two different cookies');

const subject = z.strictObject({
  cookieId: id.optional().describe('Give either this or travellerId'),
  travellerId: id.optional().describe('Give either this or cookieId'),
});

function subjectOf({ cookieId, travellerId }: z.output<typeof subject>): Subject {
  if (cookieId !== undefined && travellerId === undefined) return { cookieId };
  if (travellerId !== undefined && cookieId === undefined) return { travellerId };
  throw new TripstitchError('TRIPSTITCH_BAD_REQUEST', 'give either cookieId or travellerId');
}

export const OPERATIONS = {
  status: operation({
    method: 'GET',
    summary: 'The size of the pool, and the model in use',
    input: z.strictObject({}),
    output: answers.statusAnswer,
    failures: [],
    answer: (directory) => directory.status(),
  }),
  feed: operation({
    method: 'GET',
    summary: `The latest match or retraction of up to ${FEED_LENGTH} pairs, newest first`,
    input: z.strictObject({}),
    output: answers.feedAnswer,
    failures: [],
    answer: async (directory) => ({
      decisions: (await directory.recent()).map((entry) => ({
        ...entry,
        decidedAt: new Date(entry.decidedAt).toISOString(),
      })),
    }),
  }),
  search: operation({
    method: 'GET',
    summary: 'Look up an id of either kind. The answer is empty if it is unknown',
    input: z.strictObject({ id }),
    output: answers.searchAnswer,
    failures: [],
    answer: (directory, input) => search(directory, input.id),
  }),
  cookie: operation({
    method: 'GET',
    summary: "A cookie's trips, habits, traveller and matches",
    input: z.strictObject({ cookieId: id }),
    output: answers.cookieAnswer,
    failures: [404],
    answer: (directory, { cookieId }) => lookUpCookie(directory, cookieId),
  }),
  traveller: operation({
    method: 'GET',
    summary: "A traveller's cookies, trips and habits, by its own id or by one of its cookies",
    input: subject,
    output: answers.travellerAnswer,
    failures: [404],
    answer: (directory, input) => lookUpTraveller(directory, subjectOf(input)),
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
    failures: [404],
    answer: (directory, input) => similarTravellers(directory, subjectOf(input), input.limit),
  }),
  export: operation({
    method: 'GET',
    summary: "All that is held on one cookie, or on all of a traveller's",
    input: subject,
    output: answers.exportAnswer,
    failures: [404],
    answer: (directory, input) => exportSubject(directory, subjectOf(input)),
  }),
  link: operation({
    method: 'POST',
    summary: 'Rule that two cookies are one person. The answer is the pair as it then stands',
    input: pair,
    output: answers.pairAnswer,
    failures: [404, 409],
    answer: (directory, input) => rule(directory, { kind: 'link', ...input }),
  }),
  unlink: operation({
    method: 'POST',
    summary: 'Rule that two cookies are different people. The answer is the pair as it then stands',
    input: pair,
    output: answers.pairAnswer,
    failures: [404],
    answer: (directory, input) => rule(directory, { kind: 'unlink', ...input }),
  }),
  forget: operation({
    method: 'POST',
    summary: "Erase one cookie, or all of a traveller's, for good",
    input: subject,
    output: answers.forgetAnswer,
    failures: [404],
    answer: (directory, input) => forget(directory, subjectOf(input)),
  }),
};
