import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { explainPair } from '../../src/api/explain.js';
import { reviewQueue } from '../../src/api/queue.js';
import { rule } from '../../src/api/rulings.js';
import { launchChromium, newPage } from '../support/chromium.js';
import { createWorld, overriding, serve, visit } from '../support/world.js';

const world = await createWorld();
const { url } = await serve({ directory: world.directory });
const httpTokens = [
  { name: 'ana', scopes: ['read', 'review'], secret: 'ana-secret' },
  { name: 'desk', scopes: ['read', 'privacy'], secret: 'desk-secret' },
];
const team = await serve({ directory: world.directory }, { httpTokens });
const browser = await launchChromium();
afterAll(() => browser.close());

/** Opens a page, and fails the test if it throws, breaks its policy or calls another origin. */
async function open(address, options = {}) {
  const page = await newPage(browser, options);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.text().includes('Content Security') && faults.push(message.text()));
  page.on(
    'request',
    (request) => request.url().startsWith(new URL(address).origin) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(address);
  return page;
}

function openAs(name, hash) {
  return open(`${team.url}/${hash}`, { httpCredentials: { username: name, password: `${name}-secret` } });
}

describe('the review page', () => {
  it('shows a new match live, with both trips and the evidence, and takes rulings', async () => {
    const page = await open(url);
    await page.getByText('Synthetic data').waitFor();
    world.add([...visit(0, 'laptop'), ...visit(0, 'phone')]);
    await page.locator('#feed a', { hasText: 'laptop' }).click();
    await page.getByRole('heading', { name: 'phone' }).waitFor();
    expect(await page.locator('.trips tbody tr').allTextContents()).toEqual(
      Array(2).fill('QAA → QAB1 Mar 20256 Mar 20252 economy'),
    );
    expect(await page.locator('mark', { hasText: 'Town A' }).count()).toBe(2);
    const { evidence } = world.matcher.explain('phone', 'laptop')!;
    expect(await page.locator('.waterfall .for th').first().textContent()).toContain(evidence[0].text);
    const step = (await page.locator('.waterfall .step').first().boundingBox())!;
    const start = (await page.locator('.waterfall .dot').first().boundingBox())!;
    expect(step.x).toBeCloseTo(start.x + start.width / 2, 0);

    await page.getByRole('button', { name: 'Reject' }).click();
    await page.getByRole('heading', { name: 'Not linked' }).waitFor();
    expect(world.matcher.verdict('laptop', 'phone')).toMatchObject({ reason: 'unlinked' });
    await page.locator('#feed .retraction', { hasText: 'laptop' }).waitFor();
    await page.getByRole('button', { name: 'Confirm' }).click();
    await page.getByRole('heading', { name: 'One traveller' }).waitFor();
    expect(world.matcher.verdict('laptop', 'phone')).toMatchObject({ source: 'manual' });
  });

  it('works from the keyboard alone', async () => {
    world.add([...visit(1, 'older-1'), ...visit(1, 'older-2')]);
    world.add([...visit(2, 'newer-1'), ...visit(2, 'newer-2')]);
    const page = await open(url);
    await page.getByRole('heading', { name: 'newer-1' }).waitFor();
    for (const key of ['/', 'Tab', 'Tab', 'Tab', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('heading', { name: 'older-1' }).waitFor();
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await page.getByText('Confirmed.', { exact: true }).waitFor();
    expect(world.matcher.verdict('older-1', 'older-2')).toMatchObject({ source: 'manual' });
  });

  it("searches, follows links, and shows visitors' text as text", async () => {
    const odd = '<img src=x>&b=#1';
    world.add([
      ...visit(3, odd, { city: '<h1>Town</h1>', userKey: 'one' }),
      ...visit(4, 'other', { userKey: 'two' }),
    ]);
    const page = await open(url);
    await page.getByRole('searchbox').fill(`${odd} `);
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: `Cookie ${odd}` }).waitFor();
    expect(await page.locator('dd').first().textContent()).toBe('<h1>Town</h1>');
    expect(await page.locator('main img, main h1').count()).toBe(0);

    await page.locator('.verdict a').click();
    await page.getByRole('heading', { name: 'Similar travellers' }).waitFor();
    await page.goBack();
    await page.getByLabel('Compare with cookie').fill('other');
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Confirm' }).click();
    await page.getByText(/Not saved: .*different logins/).waitFor();
    await page.getByRole('button', { name: 'Dismiss' }).click();

    await page.getByRole('searchbox').fill('nobody');
    await page.keyboard.press('Enter');
    expect(await page.getByRole('alert').textContent()).toBe('No cookie or traveller has the id nobody.');
  });

  it('works with a token, on a narrow screen', async () => {
    world.add([...visit(5, 'f1'), ...visit(5, 'f2')]);
    const guarded = await serve({ directory: world.directory }, { httpToken: 'sesame' });
    const page = await open(`${guarded.url}/#a=f1&b=f2`, {
      httpCredentials: { username: 'anyone', password: 'sesame' },
      viewport: { width: 390, height: 800 },
    });
    await page.getByRole('button', { name: 'Reject' }).click();
    await page.getByText('Rejected.').waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  });

  it('leads from the evidence to the probability shown, for every link', async () => {
    for (const { cookieId, matchedCookieId, probability } of world.matcher.links()) {
      const { steps } = await explainPair(world.directory, cookieId, matchedCookieId);
      expect([steps[0].kind, steps.at(-1)!.probability]).toEqual(['score', probability]);
      expect(steps.at(-1)!.text).not.toContain('catching up');
    }
    const page = await open(`${url}/#a=newer-1&b=newer-2`);
    const shown = await page.locator('.verdict .quiet').textContent();
    const rows = page.locator('.waterfall .stage');
    expect(shown).toContain(`Probability ${await rows.last().locator('.value').textContent()} `);
    expect(shown).toContain('Basis: behaviour');
    expect((await rows.locator('th').allTextContents()).join()).toMatch(
      /alone,.*Evidence.*Prior.*Rivals.*Calibration/,
    );
    expect(await page.locator('.waterfall small').allTextContents()).toContain(' Town C');
  });

  it('works through the queue by keyboard, and marks, lists and undoes rulings', async () => {
    const [first, second] = (await reviewQueue(world.directory, 2)).links;
    const page = await openAs('ana', '#id=nobody');
    await page.keyboard.press('2');
    await page.getByText('The weakest link of each traveller').waitFor();
    for (const [{ cookieId, otherCookieId }, key, mark] of [
      [first, 'r', 'Rejected'],
      [second, 'c', 'Confirmed'],
    ] as const) {
      await page.keyboard.press('j');
      await page
        .locator('main:not([inert]) .sides', { hasText: cookieId })
        .filter({ hasText: otherCookieId })
        .waitFor();
      await page.keyboard.press(key);
      await page.locator('#feed [aria-current] .ruling', { hasText: `${mark} by ana, ` }).waitFor();
    }
    await page.keyboard.press('3');
    await page.locator('#feed li:nth-child(2)', { hasText: 'Rejected by ana' }).waitFor();
    await page.keyboard.press('u');
    await page.getByText('Undone.').waitFor();
    expect(world.matcher.rulings(second.cookieId)).toEqual([]);
    await page.goto(`${team.url}/#id=${first.cookieId}`);
    await page.locator('.rows .ruling', { hasText: 'Rejected by ana' }).first().waitFor();
  });

  it("warns before it replaces somebody else's ruling, even one made since the pair was opened", async () => {
    const page = await openAs('ana', '#a=newer-1&b=newer-2');
    await page.getByRole('button', { name: 'Reject' }).waitFor();
    await rule(world.directory, { kind: 'link', cookieId: 'newer-1', otherCookieId: 'newer-2' }, 'bo');
    await page.keyboard.press('r');
    await page.getByText(/Confirmed by bo, .*Press again/).waitFor();
    expect(world.matcher.rulings('newer-1')).toMatchObject([{ kind: 'link' }]);
    await page.keyboard.press('r');
    await page.getByText(/Rejected. This replaces: Confirmed by bo/).waitFor();
    expect(await page.getByLabel('Search by').isVisible()).toBe(false);
  });

  it('searches by login for a token that may, and keeps the login out of the address', async () => {
    world.add(visit(7, 'signed-in', { userKey: 'customer-7' }));
    const page = await openAs('desk', '#a=newer-1&b=newer-2');
    await page.getByText('Your token may read, but not rule.').waitFor();
    await page.getByLabel('Search by').selectOption('login');
    await page.getByRole('searchbox').fill('customer-7');
    await page.keyboard.press('Enter');
    await page.locator('.rows a', { hasText: 'signed-in' }).waitFor();
    expect(page.url()).not.toContain('customer');
    await page.getByRole('searchbox').fill('two');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Login two' }).waitFor();
    await page.goBack();
    await page.getByRole('heading', { name: 'Login customer-7' }).waitFor();
    const refused = await fetch(team.url, {
      headers: { accept: 'text/html', authorization: 'Bearer wrong' },
    });
    expect([refused.status, await refused.text()]).toEqual([
      401,
      expect.stringMatching(/^The review page is closed/),
    ]);
  });

  it('says what the first model waits for, and recovers from a service that hangs', async () => {
    let status: any = () => ({ cookies: 9, waiting: 9, awaiting: '7 of 20 logins.' });
    const page = await open(
      (await serve({ directory: overriding(world.directory, { status: () => status() }) })).url,
    );
    await page.getByText('until there is a model. 7 of 20 logins.').waitFor();
    await page.route(/v1\/status/, () => undefined);
    await page.getByText('Out of touch with the service.').waitFor();
    status = () => world.directory.status();
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await page.locator('#banner').waitFor({ state: 'hidden' });
    expect(await page.locator('#status').textContent()).toContain(world.model.version);
  });

  it('takes a double click for one press, and says so of a key that is pressed while saving', async () => {
    world.add([...visit(9, 'twice-1'), ...visit(9, 'twice-2')]);
    const page = await open(`${url}/#a=twice-1&b=twice-2`);
    const kinds = () => world.matcher.rulings('twice-1').map(({ kind }) => kind);
    // At a human speed, the first click has been saved before the second comes.
    for (const [name, said, after] of [
      ['Reject', 'Rejected.', ['unlink']],
      ['Undo', 'Undone.', []],
    ] as const) {
      const before = (await page.getByRole('button', { name }).boundingBox())!;
      await page.mouse.click(before.x + before.width - 5, before.y + 5);
      await page.getByText(said).waitFor();
      expect(await page.getByRole('button', { name }).boundingBox()).toEqual(before);
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
      expect([await page.locator('.outcome').textContent(), kinds()]).toEqual([
        expect.stringContaining(said),
        after,
      ]);
    }
    await page.route(/v1\/link/, async (route) => {
      await page.keyboard.press('r');
      await route.continue();
    });
    await page.keyboard.press('c');
    await page.getByText('Confirmed. Reject was pressed while saving, and was not done.').waitFor();
    expect(kinds()).toEqual(['link']);
  });

  it('shows what became of the open pair, and keeps the notice of a ruling whose connection was cut', async () => {
    world.add([...visit(10, 'cut-1'), ...visit(10, 'cut-2')]);
    const page = await open(`${url}/#a=cut-1&b=cut-2`);
    await page.getByRole('heading', { name: 'One traveller' }).waitFor();
    await page.route(/v1\/unlink/, async (route) => {
      await page.route(/v1/, (other) => other.abort());
      await route.fetch();
      await route.abort();
    });
    await page.keyboard.press('r');
    await page.getByText('Out of touch with the service.').waitFor();
    await page.unrouteAll();
    await page.getByRole('heading', { name: 'Not linked' }).waitFor();
    await page.locator('#banner').waitFor({ state: 'hidden' });
    await rule(world.directory, { kind: 'link', cookieId: 'cut-1', otherCookieId: 'cut-2' }, 'bo');
    await page.locator('.verdict .ruling', { hasText: 'Confirmed by bo' }).waitFor();
    expect(await page.getByRole('alert').textContent()).toContain('Reject. It may not have been saved');
  });

  it('says what a ruling would override, and does so at a second press', async () => {
    world.add([...visit(11, 'chain-a'), ...visit(12, 'chain-b'), ...visit(13, 'chain-c')]);
    for (const cookieId of ['chain-a', 'chain-c'])
      await rule(world.directory, { kind: 'link', cookieId, otherCookieId: 'chain-b' }, 'bo');
    const page = await open(`${url}/#a=chain-a&b=chain-c`);
    await page.getByRole('button', { name: 'Reject' }).dblclick();
    await page
      .getByText(/Not saved yet: this would also part "chain-c" and "chain-b".*Press again/)
      .waitFor();
    expect(world.matcher.rulings('chain-a')).toHaveLength(1);
    await page.keyboard.press('r');
    await page.getByText('Rejected.', { exact: true }).waitFor();
    await page.goto(`${url}/#a=chain-b&b=chain-c`);
    await page.getByText('Without effect: Confirmed by bo').waitFor();
  });

  it('says within sight, even on a phone, that Kafka or Redis is away', async () => {
    const ready = () => ({ ok: false, ingest: { ready: false, detail: 'cannot reach Redis' } });
    const { url: ailing } = await serve({ directory: world.directory, ready });
    const page = await open(`${ailing}/#a=cut-1&b=cut-2`, { viewport: { width: 390, height: 600 } });
    await page.locator('.waterfall .tick').first().scrollIntoViewIfNeeded();
    const { y, height } = (await page.getByText('ingest: cannot reach Redis').boundingBox())!;
    expect([y >= 0, Math.floor(y + height) <= 600]).toEqual([true, true]);
    expect((await page.getByRole('button', { name: 'Reject' }).boundingBox())!.height).toBeGreaterThanOrEqual(
      44,
    );
  });

  it('goes on from a row that a ruling has moved, and keeps the list in the address', async () => {
    const page = await open(url);
    const rows = page.locator('#feed a');
    await rows.nth(41).waitFor();
    const next = await rows.nth(41).getAttribute('href');
    await rows.nth(40).click();
    await page.getByRole('button', { name: 'Confirm' }).click();
    await page.locator('#feed li:first-child [aria-current]').waitFor();
    await page.keyboard.press('j');
    await page.getByRole('button', { name: 'Resume' }).waitFor();
    expect(new URL(page.url()).hash).toBe(next);
    await page.locator('main :focus').waitFor();
    await page.keyboard.press('2');
    await page.reload();
    await page.getByText('The weakest link of each traveller').waitFor();
  });

  it('keeps the feed live after a tap, and opens each view at its top', async () => {
    const page = await open(url, { viewport: { width: 390, height: 600 }, hasTouch: true, isMobile: true });
    await page.locator('#feed a').nth(1).tap();
    world.add([...visit(8, 'tapped-1'), ...visit(8, 'tapped-2')]);
    await page.locator('#feed a', { hasText: 'tapped-1' }).tap();
    await page.getByRole('heading', { name: 'tapped-1' }).waitFor();
    for (const [width, id] of [
      [390, 'tapped-1'],
      [900, 'tapped-2'],
    ] as const) {
      await page.setViewportSize({ width, height: 400 });
      await page
        .locator('main .card')
        .last()
        .evaluate((card) => card.scrollIntoView(false));
      await page.evaluate(`location.hash = 'id=${id}'`);
      const heading = (await page.getByRole('heading', { name: `Cookie ${id}` }).boundingBox())!;
      expect(heading.y).toBeGreaterThanOrEqual(Math.max(0, (await page.locator('main').boundingBox())!.y));
    }
  });

  it('cannot be driven by a page of another origin', async () => {
    world.add(visit(6, 'target'));
    const other = createServer((_request, response) => response.end('Another site')).listen(0, '127.0.0.1');
    await once(other, 'listening');
    const page = await newPage(browser);
    onTestFinished(() => page.close().then(() => void other.close()));
    await page.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}`);
    await page.evaluate(async (api) => {
      const request = {
        method: 'POST',
        body: '{"cookieId":"target"}',
        headers: { 'content-type': 'application/json' },
      };
      await Promise.allSettled([fetch(api, request), fetch(api, { ...request, mode: 'no-cors' })]);
    }, `${url}/v1/forget`);
    expect(await (await fetch(`${url}/metrics`)).text()).toContain('{route="/v1/forget",status="403"} 1');
    expect(world.matcher.profile('target')).toBeDefined();
  });
});
