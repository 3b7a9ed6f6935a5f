// Threads run compiled code, so this tests `dist`.
import { beforeAll, expect, test } from 'vitest';
import { linkAll, scoreAll, withoutKnownCandidates } from '../../dist/batch/match-all.js';
import { WorkerThreads } from '../../dist/batch/threads.js';
import { PackedProfiles, encodeProfiles } from '../../dist/profiles/packed.js';
import { profilesOf, simulate } from '../../dist/evaluation/simulation/simulate.js';
import { train } from '../../dist/training/train.js';

const SETTINGS = { maxTravellerCookies: 25 };
const { events, truth } = simulate({ seed: 5, people: 700 });
const profiles = new PackedProfiles();
// In two parts, and with logins added afterwards, as a file's are.
for (const part of [0, 1])
  profiles.add(encodeProfiles(profilesOf(events.filter((_, at) => at % 2 === part))));
for (const [cookieId, person] of [...truth].slice(0, 200)) profiles.addLogin(cookieId, `login of ${person}`);

async function onWorkers(count, work) {
  const threads = new WorkerThreads(count);
  return work(threads).finally(() => threads.stop());
}

let alone;
beforeAll(async () => {
  alone = await train(profiles, { listAtLeast: 50 });
});

test('three workers train the model that one thread does, and give the same shortlists', async () => {
  const { model, scored } = await onWorkers(3, (threads) => train(profiles, { listAtLeast: 50, threads }));
  expect(model.version).toBe(alone.model.version);
  expect(scored.shortlists).toEqual(alone.scored.shortlists);
});

test('known cookies of a large pool get no candidates, the same after training and with a saved model', async () => {
  const known = { ...SETTINGS, many: 100 };
  const saved = await onWorkers(2, (threads) => scoreAll(profiles, alone.model, { threads, known }));
  expect(saved.shortlists).toEqual(withoutKnownCandidates(alone.scored, known).shortlists);
  expect(saved.shortlists.filter(({ login, candidates }) => login && candidates.length > 0)).toEqual([]);

  const [few, all] = [saved, alone.scored].map(
    (scored) => linkAll(scored, alone.model, SETTINGS).pairs.length,
  );
  expect(Math.abs(few - all)).toBeLessThan(0.02 * all);
});

test('workers that have ended fail the work, and do not hang it', async () => {
  const threads = new WorkerThreads(1);
  await threads.stop();
  await expect(scoreAll(profiles, alone.model, { threads })).rejects.toThrow(/worker/);
});
