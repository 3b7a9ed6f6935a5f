import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readIdList } from '../../src/cli/id-list.js';
import { firstTravellerIdFrom } from '../../src/linking/clustering/travellers.js';
import { runCli, tempFolder } from '../support/cli.js';
import { matchInProcess } from '../support/match.js';
import { smallModel, visit } from '../support/world.js';

function file(content: string | Buffer): string {
  const path = join(tempFolder(), 'ids.csv');
  writeFileSync(path, content);
  return path;
}

test.each([
  ['plain', 'a\nzoë\n'],
  ['from a spreadsheet', '\ufeffUser ID;\r\n"a";\r\n;\r\n zoë ;'],
  ['UTF-16', Buffer.from('\ufeffa\r\nzoë', 'utf16le')],
])('a list of ids is read as people save it: %s', async (_, content) => {
  expect((await readIdList(file(content))).map(({ id }) => id)).toEqual(['a', 'zoë']);
});

test.each([
  ['a\nann,2025-03-01', 'line 2 has several columns'],
  [Buffer.from('zoë', 'latin1'), 'line 1 is not UTF-8'],
  ['a\n"ann', 'line 2: a quote'],
  ['cookieId\n', 'holds no ids'],
])('an unclear list is refused, and no id is quoted (%#)', async (content, message) => {
  const error = await readIdList(file(content)).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('ann');
});

test('export and forget do every line of a list, and say which matched nothing', async () => {
  const state = join(tempFolder(), 'state');
  const logins = { a1: 'ann', a2: 'ann', b1: 'ben', b2: 'ben', c1: 'cat' };
  const events = Object.entries(logins).flatMap(([cookieId, userKey], at) =>
    visit(at, cookieId, { userKey }),
  );
  await matchInProcess(events, await smallModel(), { state });
  const cli = async (...args: string[]) => {
    const { code, stdout, stderr } = await runCli([...args, '--state', state, '--json']);
    const answers = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return { code, stderr, reached: answers.map(({ line, cookieIds }) => `${line} ${cookieIds}`) };
  };
  expect(await cli('forget', '--ids', file(`a1\n${firstTravellerIdFrom('a1')}`))).toEqual({
    code: 0,
    stderr: '',
    reached: ['2 a1,a2', '1 a1'],
  });
  expect(await cli('export', '--logins', file('ann\nben\ncat'))).toEqual({
    code: 3,
    stderr: expect.stringMatching(/^line 1 matches nothing\nerror: 1 line matched nothing/),
    reached: ['2 b1,b2', '3 c1'],
  });
});
