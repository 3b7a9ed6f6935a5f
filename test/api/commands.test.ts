import { describe, expect, it } from 'vitest';
import { runCli } from '../support/cli.js';
import { freePort } from '../support/services.js';
import { createWorld, serve, visit } from '../support/world.js';

const world = await createWorld();
const { url } = await serve({ directory: world.directory }, { httpToken: 'sesame' });
const env = { TRIPSTITCH_HTTP_PORT: new URL(url).port, TRIPSTITCH_HTTP_TOKEN: 'sesame' };

async function printed(...args) {
  const { code, stdout, stderr } = await runCli(args, { env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

describe('the commands that ask a service', () => {
  world.add([...visit(0, '-a1', { city: 'Town\u202eA' }), ...visit(0, 'a2', { city: 'Town\u202eA' })]);
  world.add([...visit(1, 'b1', { userKey: 'one' }), ...visit(1, 'b2', { userKey: 'two' })]);

  it('look up a cookie and a traveller, with control characters escaped', async () => {
    const { travellerId } = world.matcher.membership('a2')!;
    const cookie = await printed('lookup', '--', '-a1');
    expect(cookie).toContain(`Traveller  ${travellerId} (2 cookies)`);
    expect(cookie).toContain('QAA -> QAB, 2025-03-01 to 2025-03-06, 2 passengers, economy');
    expect(cookie).toContain('Town\\u202eA');
    expect(await printed('lookup', travellerId)).toMatch(/Cookies +-a1\n +a2\n/);
  });

  it('explain a pair and list similar travellers', async () => {
    expect(await printed('explain', 'b1', 'b2')).toMatch(
      /^Not linked\..*different logins[^]*before any evidence/,
    );
    const [, nearest] = (await printed('similar', 'b1', '--limit', '1')).split('\n');
    expect(nearest).toContain(world.matcher.membership('b2')!.travellerId);
  });

  it('forget a whole traveller by one of its cookies', async () => {
    world.add([...visit(2, 'c1'), ...visit(2, 'c2')]);
    expect(await printed('forget', 'c1', '--include-linked')).toMatch(/^Forgot 2 cookies:/);
    expect(world.matcher.profile('c2')).toBeUndefined();
  });

  it('preview, export and forget a login, and list the record of it', async () => {
    world.add([...visit(3, 'd1', { userKey: 'kim' }), ...visit(3, 'd2')]);
    const apart = /Left out, as they are only linked.*\n {2}d2 {2}\d+\.\d% \(model\)/;
    expect(await printed('lookup', '--login', 'kim')).toMatch(
      /^Found 1 cookie:\n {2}d1\nLeft out[^]*QDA -> QDB/,
    );
    expect(await printed('forget', '--login', 'kim', '--dry-run', '--include-linked')).toMatch(
      /^Would forget 2 cookies:[^]*may be other people's:\n {2}d2/,
    );
    const exported = await runCli(['export', '--login', 'kim'], { env });
    expect(JSON.parse(exported.stdout).cookies).toMatchObject([{ cookieId: 'd1' }]);
    expect(exported.stderr).toMatch(apart);
    const forgotten = await printed('forget', '--login', 'kim');
    expect(forgotten).toMatch(apart);
    const [, receipt] = /Receipt (\S+), by \(shared token\) at 20/.exec(forgotten)!;
    expect(await printed('audit', receipt)).toMatch(
      /^\S+ {2}\S+ {2}\(shared token\) {2}forget {2}login, 1 cookie\n$/,
    );
  });

  it('bar an unknown id only when told to', async () => {
    const { code, stderr } = await runCli(['forget', 'early'], { env });
    expect([code, world.matcher.isForgotten('early')]).toEqual([3, false]);
    expect(stderr).toMatch(/^error: .*--login.*--bar-unknown\n$/);
    expect(await printed('forget', 'early', '--bar-unknown')).toMatch(/^Nothing was held on early/);
    expect(world.matcher.isForgotten('early')).toBe(true);
  });

  it('say what a ruling replaces, list it and undo it', async () => {
    world.matcher.rule({ kind: 'link', cookieId: 'a2', otherCookieId: '-a1', by: 'ana', at: 0 });
    expect(await printed('unlink', '--', 'a2', '-a1')).toContain(
      'This replaces an earlier ruling: link by ana at 1970-01-01T00:00:00.000Z.',
    );
    expect(await printed('rulings')).toMatch(/^a2 {2}-a1 {2}unlink by \(shared token\) at \S+\n$/);
    expect(await printed('undo', '--', 'a2', '-a1')).toMatch(/^Linked.*\nUndone: unlink by/);
  });

  it.each([
    [['lookup', 'nobody'], {}, 3, 'no cookie or traveller has the id "nobody"'],
    [['export', '--login', 'nobody'], {}, 3, 'no cookie has that login'],
    [['forget', `t_${'0a'.repeat(12)}`, '--bar-unknown'], {}, 3, 'no cookie or traveller has the id'],
    [['forget', 'one', '--bar-unknown'], {}, 1, 'that is a login'],
    [['forget', 'b1', '--login', 'one'], {}, 1, 'either an id or --login'],
    [['forget', 'b1'], { TRIPSTITCH_API_URL: `${url}/elsewhere` }, 1, 'no such route'],
    [['link', 'b1', 'b2'], {}, 1, 'cannot be linked'],
    [['export', 'b1'], { TRIPSTITCH_HTTP_TOKEN: 'wrong' }, 1, 'the token is missing or wrong'],
  ])('fail in one line: %j', async (args, extra, status, message) => {
    const { code, stderr } = await runCli(args, { env: { ...env, ...extra } });
    expect(code).toBe(status);
    expect(stderr).toMatch(/^error: .*\n$/);
    expect(stderr).toContain(message);
  });

  it('say so when nothing is running', async () => {
    const { code, stderr } = await runCli([
      'lookup',
      'b1',
      '--api-url',
      `http://127.0.0.1:${await freePort()}`,
    ]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/^error: no answer from .*ECONNREFUSED.*tripstitch run/);
  });
});
