import { expect, test } from 'vitest';
import { writerType } from '../../src/input/sources/avro-type.js';

const field = (type: unknown, more: object = {}) => ({
  type: 'record',
  name: 'Click',
  fields: [{ name: 'a', type, ...more }],
});
const page = { type: 'record', name: 'Page', namespace: 'my-org.web', fields: [{ name: 'n', type: 'int' }] };
const LARGE = '80808080808080808001';
const large = String(2n ** 62n);

test.each<[string, unknown[], string, unknown]>([
  ['a default of the second branch', [field(['null', 'int'], { default: 1 })], '0206', { a: 3 }],
  ['null as the default of a string', [field('string', { default: null })], '0278', { a: 'x' }],
  [
    'a default that is no symbol',
    [field({ type: 'enum', name: 'E', symbols: ['X'], default: 'Y' })],
    '00',
    { a: 'X' },
  ],
  [
    'odd aliases and order',
    [{ ...field('int', { order: 'ASCENDING' }), aliases: ['old-name'] }],
    '06',
    { a: 3 },
  ],
  ['a hyphen in the namespace', [page], '06', { n: 3 }],
  ['a reference to such a name', [page, field('my-org.web.Page')], '06', { a: { n: 3 } }],
  [
    'a short reference within it',
    [page, { ...field('Page'), namespace: 'my-org.web' }],
    '06',
    { a: { n: 3 } },
  ],
  ['a reference in object form', [page, field({ type: 'my-org.web.Page' })], '06', { a: { n: 3 } }],
  ['a namespace with a part that opens with a digit', [{ ...page, namespace: 'com.3m' }], '06', { n: 3 }],
  ['a field name beyond ASCII', [field('int', { name: 'città' })], '06', { città: 3 }],
  [
    'a hyphen in a symbol',
    [field({ type: 'enum', name: 'E', symbols: ['one-way'] })],
    '00',
    { a: 'one-way' },
  ],
  ['a large long in object form', [field({ type: 'long' })], LARGE, { a: large }],
  [
    'the same with properties, in a union',
    [field(['null', { type: 'long', 'connect.name': 'x' }])],
    `02${LARGE}`,
    { a: large },
  ],
  [
    'the same in an array',
    [field({ type: 'array', items: { type: 'long', logicalType: 'time-micros' } })],
    `02${LARGE}00`,
    { a: [large] },
  ],
  [
    'nanoseconds',
    [field({ type: 'long', logicalType: 'timestamp-nanos' })],
    LARGE,
    { a: new Date(Number(large.slice(0, -6))).toJSON() },
  ],
  ['a date', [field({ type: 'int', logicalType: 'date' }, { default: 'today' })], '02', { a: '1970-01-02' }],
])('Avro is read from a writer with %s', (_, schemas, hex, expected) => {
  const decoded = writerType(schemas as never).fromBuffer(Buffer.from(hex, 'hex'));
  expect(JSON.parse(JSON.stringify(decoded))).toEqual(expected);
});

test('a schema that names no known type is refused', () => {
  expect(() => writerType([field('Missing') as never])).toThrow(/Missing/);
});
