import { expect, test } from 'vitest';
import { avroType, decodeMatch } from '../../src/index.js';
import { createOutputEncoder } from '../../src/stream/kafka/records/output.js';
import { Linker } from '../../src/linking/linker.js';
import { learnProofTypes } from '../../src/training/links/identifier-stage.js';
import { Rehearsal } from '../../src/training/links/rehearsal.js';
import { linkingSettings } from '../../src/settings/groups/linking.js';
import { loadSettings } from '../../src/settings/load.js';

const MODEL = { version: 'a', threshold: 0.5, trainedOn: { cookies: 0 }, quality: {}, curve: [] };
const CALIBRATED = { ...MODEL, calibration: { slope: 1, shift: 0 } };

function cookie(cookieId, identifiers, rest = {}) {
  const firstSeen = cookieId.charCodeAt(0);
  return { cookieId, events: 1, firstSeen, lastSeen: firstSeen, candidates: [], identifiers, ...rest };
}

function linkerOf(cookies, settings = { identifierTypes: ['E-mail=proof:3'] }, model = MODEL) {
  const linker = new Linker(model, { maxTravellerCookies: 25, ...settings });
  for (const one of cookies) linker.update(one);
  const pairs = linker
    .settle()
    .matches.map((pair) => `${pair.cookieId}${pair.matchedCookieId} ${pair.basis} ${pair.probability}`);
  return { linker, pairs: pairs.sort() };
}

test.each([MODEL, CALIBRATED])('every link says what it rests on', (model) => {
  const { linker, pairs } = linkerOf(
    [
      cookie('a', ['email=1'], { login: 'ann' }),
      cookie('b', undefined, { login: 'ann' }),
      cookie('c', ['email=1']),
      cookie('x', ['device=1']),
      cookie('y', ['device=1'], { candidates: [{ cookieId: 'x', events: 1, score: 0.8 }] }),
      cookie('z'),
    ],
    undefined,
    model,
  );
  expect(pairs).toEqual(['ba login 1', 'ca identifier 1', 'cb identifier 1', 'yx behaviour 0.8']);
  linker.rule({ kind: 'link', cookieId: 'z', otherCookieId: 'a' });
  expect(
    linker
      .settle()
      .matches.map(({ basis }) => basis)
      .sort(),
  ).toEqual(['identifier', 'ruling', 'ruling']);
});

test('a value that passes its cap loses its links, is reported, and gets them back under the cap', () => {
  const { linker, pairs } = linkerOf(['a', 'b', 'c'].map((id) => cookie(id, ['email=1'])));
  expect(pairs).toHaveLength(3);
  linker.update(cookie('d', ['email=1']));
  expect(linker.settle().retractions).toHaveLength(3);
  expect(linker.screening.distrustedIdentifiers.too_many_cookies).toBe(1);
  linker.remove('a');
  expect(linker.settle().matches).toHaveLength(3);
});

test('a forwarded newsletter merges nobody', () => {
  const disputed = linkerOf([
    cookie('a', ['email=1'], { login: 'ann' }),
    cookie('b', ['email=1'], { login: 'bo' }),
    cookie('c', ['email=1']),
  ]);
  expect([disputed.pairs, disputed.linker.screening.distrustedIdentifiers.different_logins]).toEqual([[], 1]);
  expect(
    linkerOf([cookie('a', ['email=1']), cookie('b', ['email=1', 'email=2']), cookie('c', ['email=2'])]).pairs,
  ).toEqual([]);
});

test('a type that was learnt to be proof links as surely as it was right, unless the user knows better', () => {
  const cookies = [cookie('a', ['email=1']), cookie('b', ['email=1'])];
  const pairsWith = (settings) =>
    linkerOf(cookies, settings, { ...CALIBRATED, proofTypes: { email: 0.985 } }).pairs;
  expect(pairsWith({})).toEqual(['ba identifier 0.985']);
  expect([pairsWith({ identifierTypes: ['email=evidence'] }), pairsWith({ precision: 0.99 })]).toEqual([
    [],
    [],
  ]);
});

test('a type is learnt to be proof only if many logins bear it out', () => {
  const cookies = Array.from({ length: 600 }, (_, at) => {
    const person = at >> 1;
    const identifiers = [
      `email=${person}`,
      `household=${(at + (at < 60 ? 1 : 0)) >> 1}`,
      ...(at < 20 ? [`rare=${person}`] : []),
    ];
    return cookie(`c${at}`, identifiers, { login: `login ${person}` });
  });
  const learnt = (loginShare) =>
    learnProofTypes(new Rehearsal(cookies, { maxTravellerCookies: 25, loginShare }, [0, 1]));
  expect(learnt(1)).toEqual({ email: 0.9983 });
});

test('a mistaken rule is refused with an example', () => {
  expect(() => loadSettings(linkingSettings, { flags: { identifierTypes: 'email=prof' } })).toThrow(
    'email=proof:5',
  );
});

test.each(['avro', 'json'])(
  'a match event in %s carries its basis, in the released schema',
  async (outputFormat) => {
    const encoder = await createOutputEncoder({ prefix: 'p', outputFormat });
    const common = {
      matchId: 'm',
      type: 'match',
      cookieId: 'b',
      matchedCookieId: 'a',
      verified: true,
      revision: 1,
      modelVersion: 'v',
      eventTime: 1,
      evidence: [],
    };
    for (const [source, basis, probability] of [
      ['traveller', 'identifier', 1],
      ['traveller', 'ruling', 1],
      ['traveller', 'behaviour', 0.9],
      ['login', 'login', 1],
    ]) {
      const { value, headers } = encoder.match({ ...common, source, basis, probability });
      expect([decodeMatch({ value }).basis, headers['tripstitch-basis']]).toEqual([basis, basis]);
    }
    expect(avroType('match').fields.map(({ name }) => name)).not.toContain('basis');
  },
);
