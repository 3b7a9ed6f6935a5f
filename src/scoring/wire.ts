// The steps of a search as they pass between shards: each request and each answer is one flat message for its batch.
import { NO_SLOT } from '../index/entry.js';
import type { Aged } from '../index/people.js';
import type { SearchPlan } from '../index/plan.js';
import type { Query } from '../index/query.js';
import type { Ranking } from '../index/tiers.js';
import type { Neighbour } from '../index/vectors/top-list.js';
import { FlatReader, FlatWriter } from '../support/flat-message.js';
import type { Evidence, Explanation } from './scorer.js';
import {
  type AnswerOf,
  answerStep,
  type ExplainRequest,
  type Hit,
  type RankRequest,
  type RequestOf,
  type ScoredHits,
  type ShardSteps,
  type Step,
  type Wanted,
} from './steps.js';

interface Form<Value> {
  write(this: void, out: FlatWriter, value: Value): void;
  read(this: void, from: FlatReader): Value;
}

function listOf<Item>({ write, read }: Form<Item>): Form<Item[]> {
  return { write: (out, items) => out.list(items, write), read: (from) => from.list(read) };
}

function optional<Value>({ write, read }: Form<Value>): Form<Value | undefined> {
  return {
    write(out, value) {
      out.int(Number(value !== undefined));
      if (value !== undefined) write(out, value);
    },
    read: (from) => (from.int() === 1 ? read(from) : undefined),
  };
}

/** The fields pass in the order in which they are given. */
function recordOf<Value>(fields: { [Name in keyof Value]-?: Form<Value[Name]> }): Form<Value> {
  const names = Object.keys(fields) as (keyof Value)[];
  const forms = names.map((name) => fields[name]);
  return {
    write(out, value) {
      for (let at = 0; at < names.length; at++) forms[at].write(out, value[names[at]]);
    },
    read(from) {
      const value = {} as Value;
      for (let at = 0; at < names.length; at++) value[names[at]] = forms[at].read(from);
      return value;
    },
  };
}

const int: Form<number> = { write: (out, value) => out.int(value), read: (from) => from.int() };
const ints: Form<number[]> = { write: (out, values) => out.ints(values), read: (from) => from.ints() };
const double: Form<number> = { write: (out, value) => out.double(value), read: (from) => from.double() };
const doubles: Form<number[]> = {
  write: (out, values) => out.doubleList(values),
  read: (from) => from.doubleList(),
};
const text: Form<string> = { write: (out, value) => out.text(value), read: (from) => from.text() };

function array<Values extends Int8Array | Int32Array | Float32Array>(): Form<Values> {
  return { write: (out, values) => out.array(values), read: (from) => from.array() };
}

const vector = array<Int8Array | Float32Array>();
const anyVector = optional(vector);

/** Of its entry, only what a comparison reads. */
const query: Form<Query> = {
  write(out, { entry, poolCookies, holders, idf, vector: own }) {
    out.text(entry.cookieId);
    out.double(entry.person);
    out.int(Math.min(entry.events, 2 ** 31 - 1));
    out.array(entry.data);
    out.int(entry.departuresAt);
    out.int(poolCookies);
    out.array(holders);
    out.array(idf);
    anyVector.write(out, own);
  },
  read: (from) => ({
    entry: {
      cookieId: from.text(),
      slot: NO_SLOT,
      events: from.int(),
      firstSeen: NaN,
      lastSeen: NaN,
      login: undefined,
      person: from.double(),
      setAside: undefined,
      look: 0,
      identifiers: undefined,
      data: from.array(),
      departuresAt: from.int(),
    },
    poolCookies: from.int(),
    holders: from.array(),
    idf: from.array(),
    vector: anyVector.read(from),
  }),
};

/** There are many of these, and `recordOf` is slower. */
const hit: Form<Hit> = {
  write(out, { slot, cookieId, events, score }) {
    out.int(slot);
    out.text(cookieId);
    out.int(events);
    out.double(score);
  },
  read: (from) => ({ slot: from.int(), cookieId: from.text(), events: from.int(), score: from.double() }),
};

const plan = recordOf<SearchPlan>({
  cookieId: text,
  firstSeen: double,
  poolCookies: int,
  keys: ints,
  weights: ints,
  signature: ints,
  agreements: ints,
  kinds: ints,
});
const probe = recordOf<RankRequest['probes'][number]>({
  vector,
  cells: ints,
  landmarks: optional(ints),
  cookieId: text,
});
const ranking = recordOf<Ranking>({ slots: ints, scores: ints, distances: doubles, lots: ints });
const neighbour = recordOf<Neighbour>({ id: int, similarity: double });
const wanted = recordOf<Wanted>({
  query,
  slots: ints,
  tier: int,
  logins: listOf(text),
  read: ints,
  fillers: ints,
});
const scoredHits = recordOf<ScoredHits>({
  hits: listOf(hit),
  tried: int,
  hopeful: int,
  siblings: ints,
  logins: listOf(text),
});
const pair = recordOf<ExplainRequest['pairs'][number]>({ query, otherCookieId: text });
const evidence = recordOf<Evidence>({ feature: text, text, contribution: double });
const explanation = recordOf<Explanation>({ score: double, baseline: double, evidence: listOf(evidence) });

const FORMS: { [Name in Step]: { request: Form<RequestOf<Name>>; answer: Form<AnswerOf<Name>> } } = {
  count: {
    request: recordOf({ keys: listOf(array<Int32Array>()), logins: listOf(optional(text)) }),
    answer: recordOf({
      cookies: int,
      holders: array<Int32Array>(),
      oldest: listOf(optional(recordOf<Aged>({ cookieId: text, firstSeen: double }))),
    }),
  },
  rank: {
    request: recordOf({ poolCookies: int, plans: listOf(plan), probes: listOf(probe) }),
    answer: recordOf({ rankings: listOf(ranking), neighbours: listOf(listOf(neighbour)) }),
  },
  score: {
    request: recordOf({ queries: listOf(wanted), floor: double, atLeast: double }),
    answer: listOf(scoredHits),
  },
  explain: {
    request: recordOf({ pairs: listOf(pair), reasons: double }),
    answer: listOf(optional(explanation)),
  },
};

type Side = 'request' | 'answer';

const writer = new FlatWriter();

export function encodeStep(step: Step, side: Side, value: unknown): Uint8Array {
  return writer.encode(value, (FORMS[step][side] as Form<unknown>).write);
}

export function decodeStep(step: Step, side: Side, bytes: Uint8Array): unknown {
  return FORMS[step][side].read(new FlatReader(bytes));
}

/** What a shard does for a search that runs elsewhere. */
export function answerEncoded(shard: ShardSteps, step: Step, request: Uint8Array): Uint8Array {
  return encodeStep(step, 'answer', answerStep(shard, step, decodeStep(step, 'request', request)));
}
