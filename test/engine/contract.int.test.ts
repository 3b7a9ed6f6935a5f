// The same events, settings, rulings and erasures through `match`, `match --state`, the library and `run`.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createClient } from '../../src/api/http/client.js';
import { withStateClient } from '../../src/cli/state-client.js';
import { simulate } from '../../src/evaluation/simulation/simulate.js';
import { EmbeddedMatcher } from '../../src/index.js';
import { decodeTraveller } from '../../src/stream/kafka/records/output.js';
import { writeModel } from '../../src/training/folder.js';
import { createPipeline } from '../faults/pipeline.js';
import { tempFolder } from '../support/cli.js';
import { compacted } from '../support/kafka.js';
import { matchInProcess, rowsIn } from '../support/match.js';
import { SECRET, serve, smallModel, visit } from '../support/world.js';

const model = await smallModel();
const settings = { threshold: 0.6, maxTravellerCookies: 4, userKeySecret: SECRET };
const identify = (anonymousId, userId) => ({
  cookieId: anonymousId,
  type: 'identify',
  anonymousId,
  userId,
  timestamp: '2025-02-01T00:00:00Z',
});
const refusal = (cookieId, rest = {}) => ({
  cookieId,
  timestamp: Date.UTC(2025, 1, 9),
  consent: false,
  ...rest,
});

const first = [
  ...simulate({ seed: 8, people: 40, days: 30 }).events,
  ...['twin-1', 'twin-2', 'twin-3'].flatMap((cookieId) => visit(0, cookieId)),
  ...['founder', 'heir', 'other-heir'].flatMap((cookieId) => visit(1, cookieId)),
  ...[...visit(2, 'ann-1', { userKey: 'ann' }), ...visit(3, 'ann-2'), ...visit(2, 'like-ann')],
  ...[...visit(4, 'kiosk', { userKey: 'ann' }), ...visit(4, 'kiosk', { userKey: 'ben' })],
  ...[
    ...visit(5, 'left'),
    ...visit(6, 'right'),
    ...visit(7, 'refuser'),
    ...visit(7, 'stays'),
    ...visit(8, 'paused'),
  ],
  identify('ann-2', 'ann'),
  refusal('refuser'),
  refusal('paused', { consentRule: 'latest' }),
];
/** After the rulings and the erasures. The first two cookies must not come back. */
const second = [...visit(1, 'founder'), ...visit(7, 'refuser'), ...visit(9, 'ann-3', { userKey: 'ann' })];
const cookieIds = [...new Set([...first, ...second].map(({ cookieId }) => cookieId))].sort((a, b) =>
  a < b ? -1 : 1,
);

async function request(api) {
  await api('unlink', { cookieId: 'twin-1', otherCookieId: 'twin-3' });
  await api('unlink', { cookieId: 'ann-1', otherCookieId: 'like-ann' });
  await api('undo', { cookieId: 'like-ann', otherCookieId: 'ann-1' });
  await api('link', { cookieId: 'left', otherCookieId: 'right' });
  await api('link', { cookieId: 'founder', otherCookieId: 'heir' });
  await api('forget', { cookieId: 'founder' });
}

/** Each cookie's traveller, and each link's basis and probability. */
async function linksOf(api) {
  const links = { travellers: {}, bases: {}, probabilities: {} };
  for (const id of cookieIds) {
    const { cookie } = await api('search', { id });
    if (cookie) links.travellers[id] = cookie.travellerId;
    for (const { cookieId, basis, probability } of cookie?.matches ?? []) {
      links.bases[id < cookieId ? `${id},${cookieId}` : `${cookieId},${id}`] = basis;
      links.probabilities[id < cookieId ? `${id},${cookieId}` : `${cookieId},${id}`] = probability;
    }
  }
  return links;
}

function linksIn(out) {
  const pairs = rowsIn(out, 'matches').map(([a, b, ...rest]) => [[a, b].sort().join(), ...rest]);
  return {
    travellers: Object.fromEntries(rowsIn(out, 'travellers')),
    bases: Object.fromEntries(pairs.map(([pair, , basis]) => [pair, basis])),
    probabilities: Object.fromEntries(pairs.map(([pair, probability]) => [pair, Number(probability)])),
  };
}

/** A small move of a probability is not published again, and only a stream scores every cookie again after a change. */
function nearly({ probabilities, ...exact }) {
  const near = Object.entries<number>(probabilities).map(([pair, one]) => [pair, expect.closeTo(one, 1)]);
  return { ...exact, probabilities: Object.fromEntries(near) };
}

async function answersOf(api) {
  const reason = async (cookieId, otherCookieId) =>
    (await api('explain', { cookieId, otherCookieId })).reason;
  const resolved = async (events) => {
    const { travellerId, matches, trips } = await api('resolve', { events, minProbability: 0.6 });
    return [
      travellerId,
      matches.map(({ cookieId }) => cookieId).sort(),
      trips.map(({ destination }) => destination),
    ];
  };
  const later = { timestamp: Date.UTC(2025, 1, 20) };
  const { cookieIds: own, linked, sharedDevices, trips } = await api('lookup', { login: 'ann' });
  return {
    person: [own, linked.map(({ cookieId }) => cookieId), sharedDevices, trips],
    reasons: [
      await reason('twin-1', 'twin-3'),
      await reason('left', 'right'),
      await reason('kiosk', 'ann-1'),
    ],
    rulings: (await api('rulings', {})).rulings.map(({ kind, cookieId }) => `${kind} ${cookieId}`),
    audit: (await api('audit', {})).entries.map(({ action, cookieIds: named }) => `${action} ${named}`),
    resolved: [
      await resolved(visit(10, 'new', { userKey: 'ann', ...later })),
      await resolved(visit(10, 'ann-1', { userKey: 'ben', ...later })),
      await resolved(visit(8, 'paused', later)),
      await resolved(visit(1, 'founder', later)),
    ],
    threshold: (await api('status', {})).model.threshold,
  };
}

const clientOf = (apiUrl) => createClient({ apiUrl, httpHost: '', httpPort: 0 });

async function inLibrary() {
  const matcher = await EmbeddedMatcher.create(model, settings);
  const api = clientOf((await serve({ directory: matcher.directory })).url);
  const add = async (events) => {
    for (const event of events) matcher.add(event);
    matcher.settle();
  };
  return { add, ask: (work) => work(api), history: async (cookieId) => matcher.history(cookieId) };
}

async function onState() {
  const folder = join(tempFolder(), 'state');
  let out;
  return {
    add: async (events) => ({ out } = await matchInProcess(events, model, { state: folder }, settings)),
    ask: (work) => withStateClient({ folder, userKeySecret: SECRET, writes: true }, work),
    history: async (cookieId) =>
      rowsIn(out, 'history').flatMap(([id, travellerId, from, to]) =>
        id === cookieId
          ? { travellerId, validFrom: Date.parse(from), validTo: to ? Date.parse(to) : null }
          : [],
      ),
  };
}

async function inService() {
  const folder = tempFolder();
  await writeModel(folder, model);
  const pipeline = await createPipeline({ ...settings, model: folder, pool: 'shared', outputFormat: 'avro' });
  const nodes = ['all', 'matcher'].map((role) => pipeline.start(role));
  await pipeline.sharedOut();
  const linker = await pipeline.linker();
  const api = clientOf(await (nodes.find((node) => node !== linker) ?? linker).url());
  return {
    add: (events) => pipeline.send(events).then(() => pipeline.drained()),
    ask: (work) => work(api),
    async history(cookieId) {
      const record = (await compacted(pipeline.kafka, pipeline.topics.travellers)).get(cookieId);
      return record ? decodeTraveller(record)!.history! : [];
    },
  };
}

test('every driver gives the same ids, links and answers', async () => {
  const inFiles = linksIn((await matchInProcess(first, model, {}, settings)).out);
  const { travellers } = inFiles;
  expect(Object.values(inFiles.bases).filter((basis) => basis === 'behaviour').length).toBeGreaterThan(15);
  expect(['twin-3', 'heir', 'like-ann', 'ann-2'].map((id) => travellers[id])).toEqual(
    ['twin-1', 'founder', 'ann-1', 'ann-1'].map((id) => travellers[id]),
  );
  expect([travellers.refuser, travellers.paused]).toEqual([undefined, undefined]);

  let expected;
  for (const driver of [await inLibrary(), await onState(), await inService()]) {
    await driver.add(first);
    expect(await driver.ask(linksOf)).toEqual(nearly(inFiles));
    await driver.ask(request);
    const decidedBy = Date.now();
    await driver.add(second);
    const [links, answers] = [await driver.ask(linksOf), await driver.ask(answersOf)];
    expected ??= { links, answers };
    expect({ links, answers }).toEqual({ ...expected, links: nearly(expected.links) });

    const [alone, joined] = (await driver.history('right')).slice(-2);
    expect([alone, joined]).toEqual([
      { travellerId: travellers.right, validFrom: expect.any(Number), validTo: joined.validFrom },
      { travellerId: travellers.left, validFrom: expect.closeTo(decidedBy, -5), validTo: null },
    ]);
    const past = await Promise.all(['founder', 'heir', 'other-heir'].map((id) => driver.history(id)));
    expect([past[0], JSON.stringify(past).includes(travellers.founder)]).toEqual([[], false]);
  }
  expect(expected.answers).toMatchObject({
    person: [['ann-1', 'ann-2', 'ann-3', 'kiosk'], ['like-ann'], ['kiosk'], expect.anything()],
    reasons: ['unlinked', 'manual', 'shared_device'],
    rulings: ['link left', 'unlink twin-1'],
    resolved: [[travellers['ann-1'], expect.anything(), expect.anything()], ...Array(3).fill([null, [], []])],
    threshold: 0.6,
  });
  expect(Object.keys(expected.links.travellers).filter((id) => /founder|refuser|paused/.test(id))).toEqual(
    [],
  );
});
