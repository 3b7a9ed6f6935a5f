import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { launchChromium, newPage } from '../support/chromium.js';
import { createWorld, serve, visit } from '../support/world.js';

const world = await createWorld();
const { url } = await serve({ directory: world.directory });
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
    expect(await page.locator('.waterfall .for th').first().textContent()).toBe(evidence[0].text);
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
