import { expect, test } from 'vitest';
import { hashUserId } from '../../src/input/events/user-key.js';
import { replayLetters } from '../../src/stream/ingest/dead-letters.js';
import { forgottenAt, forgottenNote, noteKey } from '../../src/stream/ingest/forgotten-logins.js';
import { compacted, readTopic } from '../support/kafka.js';
import { deployment, TIME } from './harness.js';

test('a replay brings back no login that was forgotten after its record first failed', async () => {
  const { kafka, topics, start, send, drained, inRedis } = await deployment({ partitions: 1 });
  const unmapped = (visitor: string, member: string) => ({ visitor, member, timestamp: TIME });
  const key = noteKey(hashUserId('ann'), undefined);
  const before = start();
  await send([unmapped('hers', 'ann'), unmapped('his', 'bob')]);
  await drained();
  await kafka.send([forgottenNote(topics.deadLetters, key, Date.now())]);
  await send([unmapped('returned', 'ann')]);
  await drained();

  // The cause is not mended yet, so all three become new letters, which the note must outlast.
  expect(await replayLetters(kafka, topics)).toEqual({ replayed: 3, skipped: 0 });
  await drained();
  expect((await readTopic(kafka, topics.deadLetters)).filter(forgottenAt)).toHaveLength(2);
  await before.stop();

  start({ mapping: { cookieId: 'visitor', userId: 'member' } });
  expect(await replayLetters(kafka, topics)).toEqual({ replayed: 3, skipped: 0 });
  await drained();
  expect([...(await inRedis()).keys()].sort()).toEqual(['his', 'returned']);
  expect([...(await compacted(kafka, topics.control)).keys()]).toEqual(['forget:hers']);
});
