// Checks a run from outside. Output is read with kcat and judged without any of the service's own code.
import { expect } from 'vitest';
import { connectRedis } from '../../src/stream/redis/connect.js';
import { ProfileStore } from '../../src/stream/redis/profile-store.js';
import { output } from '../support/cli.js';
import { profilesInRedis, profilesOnTopic } from '../support/profiles.js';
import { keysNaming } from '../support/redis.js';
import type { Pipeline } from './pipeline.js';

/** A published probability is within 0.02 of the final one, on either side in each of two runs. */
const PROBABILITY_SLACK = 0.0401;

export async function history(pipeline: Pipeline, topic: string) {
  const args = ['-C', '-q', '-e', '-J', '-b', pipeline.settings.kafkaBrokers.join(), '-t', topic];
  const lines = await output('kcat', [
    ...args,
    '-X',
    'isolation.level=read_committed',
    '-X',
    'fetch.wait.max.ms=10',
  ]);
  const records = lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return records.map(({ key, payload }) => ({ key: key as string, text: payload as string | null }));
}

function compact(records: { key: string; text: string | null }[]) {
  const last = new Map(records.map(({ key, text }) => [key, text]));
  return new Map([...last].filter((entry): entry is [string, string] => entry[1] !== null));
}

export const pairKey = (a: string, b: string) => [a, b].sort().join(' ');

/** Revisions count up without a gap or a repeat, only a match is retracted, and only a retraction is deleted. */
function checkMatchHistory(records: { key: string; text: string | null }[]) {
  const last = new Map<string, { type: string; revision: number } | null>();
  for (const { key, text } of records) {
    const [before, event] = [last.get(key), text === null ? null : JSON.parse(text)];
    if (event === null) expect(before?.type, 'the event before a tombstone').toBe('retraction');
    else expect([event.matchId, event.revision]).toEqual([key, (before?.revision ?? 0) + 1]);
    if (event?.type === 'retraction') expect(before?.type, 'the event before a retraction').toBe('match');
    last.set(key, event);
  }
}

/** Every change of a cookie's traveller names the id that subscribers knew. A record that repeats that id names none. */
function checkTravellerHistory(records: { key: string; text: string | null }[]) {
  const last = new Map<string, string | undefined>();
  for (const { key, text } of records) {
    const event = text === null ? undefined : JSON.parse(text);
    const known = event?.travellerId === last.get(key) ? undefined : last.get(key);
    if (event) expect(event.previousTravellerId ?? undefined, 'the id before a change').toBe(known);
    last.set(key, event?.travellerId);
  }
}

async function storedProfiles({ settings }: Pipeline) {
  const redis = await connectRedis(settings);
  try {
    return await profilesInRedis(new ProfileStore(redis, settings.prefix));
  } finally {
    redis.disconnect();
  }
}

/** The state and compacted output of a drained run, after checking all that must hold of any run. */
export async function inspect(pipeline: Pipeline) {
  const { topics } = pipeline;
  const [matches, travellers, shortlists, control] = await Promise.all(
    [topics.matches, topics.travellers, topics.shortlists, topics.control].map((topic) =>
      history(pipeline, topic),
    ),
  );
  checkMatchHistory(matches);
  checkTravellerHistory(travellers);
  const profiles = await storedProfiles(pipeline);
  const logged = await profilesOnTopic(pipeline.kafka, topics.profiles);
  expect(logged, 'the profiles topic, against Redis').toEqual(profiles);
  const cookieIds = [...profiles.keys()].sort();
  const ids = new Map(
    [...compact(travellers)].map(([cookieId, text]) => [cookieId, JSON.parse(text).travellerId as string]),
  );
  expect([...ids.keys()].sort(), 'the cookies with a traveller').toEqual(cookieIds);

  const scored = [...compact(shortlists).values()].map((text) => JSON.parse(text.split('\n')[1]));
  const eventCounts = (items: Iterable<{ cookieId: string; events: number }>) =>
    new Map([...items].map(({ cookieId, events }) => [cookieId, events]));
  expect(eventCounts(scored), 'the events that each cookie was scored on').toEqual(
    eventCounts(profiles.values()),
  );

  const events = [...compact(matches).values()]
    .map((text) => JSON.parse(text))
    .filter(({ type }) => type === 'match');
  const pairs = new Map(events.map((event) => [pairKey(event.cookieId, event.matchedCookieId), event]));
  const implied = cookieIds.flatMap((a, at) =>
    cookieIds
      .slice(at + 1)
      .filter((b) => ids.get(a) === ids.get(b))
      .map((b) => pairKey(a, b)),
  );
  expect([...pairs.keys()].sort(), 'the matches, against the pairs within travellers').toEqual(
    implied.sort(),
  );

  const forgotten = control
    .filter(({ key }) => key.startsWith('forget:'))
    .map(({ key }) => key.slice('forget:'.length));
  const rulings = control.filter(({ key }) => !key.startsWith('forget:'));
  const left = [matches, travellers, shortlists, rulings]
    .flatMap((records) => [...compact(records)].flat())
    .join();
  expect(
    forgotten.filter((cookieId) => left.includes(cookieId) || profiles.has(cookieId)),
    'forgotten cookies',
  ).toEqual([]);
  for (const cookieId of forgotten)
    expect(await keysNaming(cookieId, pipeline.settings), 'traces in Redis').toEqual([]);
  return { profiles, pairs, ids, records: matches.length + travellers.length };
}

export type Outcome = Awaited<ReturnType<typeof inspect>>;

export function expectSame(outcome: Outcome, reference: Pick<Outcome, 'profiles' | 'pairs'>) {
  expect(outcome.profiles, 'bags and counts').toEqual(reference.profiles);
  const sources = ({ pairs }: Pick<Outcome, 'pairs'>) =>
    Object.fromEntries([...pairs].map(([key, { source }]) => [key, source]));
  const [ours, theirs] = [sources(outcome), sources(reference)];
  const differing = Object.keys({ ...ours, ...theirs }).filter((key) => ours[key] !== theirs[key]);
  expect(
    differing.map((key) => `${key}: ${ours[key]}, not ${theirs[key]}`),
    'pairs that differ',
  ).toEqual([]);
  for (const [key, { probability }] of outcome.pairs) {
    expect(Math.abs(probability - reference.pairs.get(key).probability)).toBeLessThan(PROBABILITY_SLACK);
  }
}
