// Synthetic traffic, a model for it, and what a batch run makes of the two.
import { writeModel } from '../../src/training/folder.js';
import type { Control } from '../../src/stream/kafka/records/control.js';
import { Linker } from '../../src/linking/linker.js';
import { createScorer } from '../../src/training/create-scorer.js';
import { profilesOf, simulate } from '../../src/evaluation/simulation/simulate.js';
import { createEventReader } from '../../src/input/sources/reader.js';
import type { ClickEvent } from '../../src/input/events/event.js';
import { tempFolder } from '../support/cli.js';
import { cachedModel } from '../support/models.js';
import { SECRET } from './pipeline.js';
import { pairKey } from './verifier.js';

/** The profiles that ingest should make of these events. */
export function expectedProfiles(events: readonly ClickEvent[]) {
  const reader = createEventReader({ userKeySecret: SECRET });
  const outcomes = events.map((event) => reader.read(JSON.stringify(event)));
  return profilesOf(outcomes.flatMap((outcome) => (outcome.kind === 'event' ? outcome.event : [])));
}

export async function createWorkload(seed: number, people: number) {
  const simulation = simulate({ seed, people, days: 30, loginShare: 0.7 });
  const events = simulation.events.map((event, at) => ({ ...event, eventId: `event-${at}` }));
  const all = expectedProfiles(events);
  const model = await cachedModel(`workload-${seed}-${people}`, all);
  const modelFolder = tempFolder();
  await writeModel(modelFolder, model);

  async function batch(controls: readonly Control[]) {
    const forgotten = new Set(
      controls.flatMap((control) => (control.kind === 'forget' ? control.cookieId : [])),
    );
    const profiles = all.filter(({ cookieId }) => !forgotten.has(cookieId));
    const linker = new Linker(model, { maxTravellerCookies: 25 });
    const scorer = await createScorer(model);
    for (const profile of profiles) scorer.upsert(profile);
    scorer.refresh?.();
    for (const shortlist of scorer.shortlist(profiles.map(({ cookieId }) => cookieId)))
      linker.update(shortlist);
    for (const control of controls) if (control.kind !== 'forget') linker.rule(control);
    return {
      profiles: new Map(profiles.map((profile) => [profile.cookieId, profile])),
      pairs: new Map(
        linker.settle().matches.map((pair) => [pairKey(pair.cookieId, pair.matchedCookieId), pair]),
      ),
    };
  }

  // Each ruling changes the outcome: two matched cookies are forgotten, a match is undone, and two strangers linked.
  const unruled = await batch([]);
  const pairs = [...unruled.pairs.values()];
  const [first, second, third] = pairs
    .filter(({ source }) => source === 'model')
    .filter((_, at) => at % 5 === 0);
  const matched = new Set(pairs.flatMap(({ cookieId, matchedCookieId }) => [cookieId, matchedCookieId]));
  const alone = all.filter(
    ({ cookieId, bags }) =>
      !matched.has(cookieId) && !bags.login && simulation.kinds.get(cookieId) !== 'crawler',
  );
  const controls: Control[] = [
    { kind: 'unlink', cookieId: first.cookieId, otherCookieId: first.matchedCookieId, at: 0 },
    { kind: 'link', cookieId: alone[0].cookieId, otherCookieId: alone[1].cookieId, at: 0 },
    { kind: 'link', cookieId: alone[2].cookieId, otherCookieId: second.cookieId, at: 0 },
    { kind: 'forget', cookieId: second.cookieId, reason: 'request', at: 0 },
    { kind: 'forget', cookieId: third.matchedCookieId, reason: 'consent', at: 0 },
  ];
  return { events, model, modelFolder, controls, unruled, alone, truth: simulation.truth, batch };
}

export type Workload = Awaited<ReturnType<typeof createWorkload>>;

/** Hands out a list in equal parts, and then nothing. */
export function portions<Item>(items: readonly Item[], count: number) {
  const size = Math.ceil(items.length / count);
  let at = 0;
  return { next: () => items.slice(at, (at += size)), rest: () => items.slice(at, (at = Infinity)) };
}
