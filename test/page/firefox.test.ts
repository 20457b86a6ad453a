import { type Browser, launch, type Page } from 'puppeteer-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { networkForSuite } from '../integration/support/networks.ts';
import { firefoxPath, patience } from './browsers.ts';
import { walkThePath } from './path.ts';
import { hostSite } from './static-host.ts';

// Playwright drives only its own build of Firefox. Puppeteer drives any, by WebDriver BiDi.
describe.runIf(firefoxPath)(firefoxPath ? 'the site in Firefox' : 'the site (no Firefox on PATH)', () => {
  const network = networkForSuite();
  const errors: unknown[] = [];
  let site: Awaited<ReturnType<typeof hostSite>>;
  let browser: Browser;
  let page: Page;
  const see = (selector: string, text: string | RegExp) =>
    expect.poll(() => page.$eval(selector, (element) => element.textContent), patience).toMatch(text);
  const press = (words: string, count = 1) =>
    page.locator(`::-p-xpath(//*[self::button or self::label or self::a][contains(., "${words}")])`).click({ count });

  beforeAll(async () => {
    [site, browser] = await Promise.all([
      hostSite(),
      launch({ browser: 'firefox', executablePath: firefoxPath, ...patience }),
    ]);
    page = await browser.newPage();
    page.setDefaultTimeout(patience.timeout);
    page.on('pageerror', (error) => errors.push(error));
    await page.setViewport({ width: 1024, height: 768 });
    await page.goto(`${site.url}#view=all`);
  });
  afterAll(() => Promise.all([browser?.close(), site?.close()]));
  afterEach(() => expect(errors.splice(0)).toEqual([]));

  test('pays once for a double click', async () => {
    await press('Send', 2);
    await see('.requests', 'is settled');
    await see('[data-account="A1"] b', '$90.00');
    await see('.journal', /^(?!.*records.*records).*records/);
  });

  test('breaks without a safeguard, and keeps that state in its link', async () => {
    await press('Break it for me');
    await see('.equation', /≠.*Audit fails.*A2 is \$10\.00 short/);
    await page.reload();
    await see('.equation', /≠.*Audit fails.*A2 is \$10\.00 short/);
  });

  test.each(['the static site', 'a real network'])('walks the guided path on %s', async (where) => {
    await page.goto(where === 'a real network' ? network.url : site.url);
    await page.locator('.opening a').wait();
    await walkThePath(page);
  });

  test('grades a lab, and keeps what was typed over a reload', async () => {
    await page.goto(site.url);
    await press('Labs');
    await page.locator('a[href="#lab=idempotency"]').click();
    await page.locator('.editor >>> .cm-line').click();
    await page.keyboard.type('/* mine */');
    await page.reload();
    await page.locator('.editor >>> .cm-line').wait();
    await see('.editor >>> .cm-content', '/* mine */');
    await press('Grade');
    await see('.labs', /Play the failure.*Score: \d+\/100/s);
  });
});
