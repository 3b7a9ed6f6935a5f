import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';

const manual = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const prose = (path) => readFileSync(path, 'utf8').replace(/^```[^]*?^```/gm, '');
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

test('every link in the manual leads to a file and a heading', () => {
  const broken = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...manual].flatMap((page) =>
    [...prose(join(ROOT, page)).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(
      ([link, file, anchor]) => {
        const target = join(ROOT, file === '' ? page : join(dirname(page), file));
        if (!existsSync(target)) return `${page} ${link}`;
        if (anchor === undefined) return [];
        const anchors = [...prose(target).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading));
        return anchors.includes(anchor) ? [] : `${page} ${link}`;
      },
    ),
  );
  expect(broken).toEqual([]);
});

test('the README lists every page of the manual', () => {
  const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
  expect(manual.filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});
