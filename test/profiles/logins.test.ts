import { describe, expect, test } from 'vitest';
import { hashUserId, keyedHash } from '../../src/input/events/user-key.js';
import { scrubDeadLetter } from '../../src/input/sources/dead-letter.js';
import { createEventReader } from '../../src/input/sources/reader.js';
import { hashLogins } from '../../src/profiles/logins.js';
import { addLogin, capProfile, emptyProfile } from '../../src/profiles/profile.js';
import { settleSecret } from '../../src/profiles/secret.js';
import { setAsideReason } from '../../src/profiles/set-aside.js';

const settings = { userKeySecret: 'secret' };
const ann = hashUserId('ann', 'secret');

describe('a login', () => {
  const visit = { cookieId: 'c1', timestamp: '2025-03-01T10:00:00Z', url: 'https://example.com/' };

  test.each([{ userKey: 'ann' }, { userId: 'ann' }, { userKey: ann }, { userId: ann }])(
    'has one hash when it comes as %j',
    (login) => {
      const { read } = createEventReader(settings);
      expect(read({ ...visit, ...login })).toMatchObject({ event: { userKey: ann } });
      expect(read({ cookieId: 'c1', type: 'identify', ...login })).toMatchObject({ userKey: ann });
    },
  );

  test('is hashed in a dead letter, unless it would not have counted', () => {
    const scrubbed = (text: string, mapping = {}): string =>
      scrubDeadLetter(Buffer.from(text), { ...settings, mapping }).toString();
    expect(scrubbed('{"userKey":"ann","url":')).toBe(`{"userKey":"${ann}","url":`);
    expect(scrubbed('{"member":"ann"}', { userKey: 'member' })).toBe(`{"member":"${ann}"}`);
    expect(scrubbed('{"userKey":"1.23457E+19","userId":"0.0"}')).toBe('{"userKey":"","userId":"0.0"}');
  });

  test('is kept among those of the many people who share a device', () => {
    const profile = emptyProfile('kiosk');
    for (let person = 0; person < 200; person++) addLogin(profile, hashUserId(`member-${person}`));
    capProfile(profile);
    expect(profile.bags.login!.size).toBe(200);
  });

  test('that an old profile holds in both forms becomes one', () => {
    const profile = emptyProfile('c1');
    profile.bags.login = new Map(Object.entries({ ann: 2, [ann]: 3 }));
    expect(setAsideReason(profile)).toBe('shared_device');
    expect(hashLogins(profile, 'secret')).toBe(true);
    expect([...profile.bags.login]).toEqual([[ann, 5]]);
    expect(setAsideReason(profile)).toBeUndefined();
    expect(hashLogins(profile, 'secret')).toBe(false);
  });
});

describe("a store's secret", () => {
  const settle = (recorded: Parameters<typeof settleSecret>[0], given?: string) =>
    settleSecret(recorded, given, 'the store');

  test('is made and kept by a new store that is given none', () => {
    const { secret, record } = settle('new');
    expect(secret).toMatch(/^[0-9a-f]{64}$/);
    expect(settle('new').secret).not.toBe(secret);
    expect(settle(record)).toEqual({ secret, record });
    expect(settle(record, secret)).toEqual({ secret, record });
    expect(() => settle(record, 'other')).toThrow(/^the store made a secret of its own: unset/);
  });

  test.each(['new', 'unrecorded'] as const)(
    'is not kept if the user gave it to a store that is %s',
    (age) => {
      const { secret, record } = settle(age, 'mine');
      expect(secret).toBe('mine');
      expect(JSON.stringify(record)).not.toContain('mine');
      expect(settle(record, 'mine').secret).toBe('mine');
      expect(() => settle(record, 'other')).toThrow(/made with another user-key secret/);
      expect(() => settle(record)).toThrow(/made with a user-key secret/);
    },
  );

  test("stays the public key in an earlier release's store that had none", () => {
    for (const record of [settle('unrecorded').record, { salt: 'ab', fingerprint: keyedHash('ab') }]) {
      expect(settle(record)).toEqual({ secret: undefined, record });
      expect(() => settle(record, 'mine')).toThrow(/made with no secret/);
    }
  });
});
