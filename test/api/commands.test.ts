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
    expect(await printed('forget', 'c1', '--traveller')).toMatch(/^Forgot 2 cookies:/);
    expect(world.matcher.profile('c2')).toBeUndefined();
  });

  it.each([
    [['lookup', 'nobody'], {}, 'no cookie or traveller has the id "nobody"'],
    [['forget', `t_${'0a'.repeat(12)}`], {}, 'no cookie or traveller has the id'],
    [['link', 'b1', 'b2'], {}, 'cannot be linked'],
    [['export', 'b1'], { TRIPSTITCH_HTTP_TOKEN: 'wrong' }, 'the token is missing or wrong'],
  ])('fail in one line: %j', async (args, extra, message) => {
    const { code, stderr } = await runCli(args, { env: { ...env, ...extra } });
    expect(code).toBe(1);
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
