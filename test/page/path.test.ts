import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { accessibilityProblems, chromiumPath, launchChromium, noChromium, patience, userOf } from './browsers.ts';
import { walkThePath } from './path.ts';
import { hostSite } from './static-host.ts';

// Each test is a first visit to the static site.
describe.runIf(chromiumPath)(chromiumPath ? 'a newcomer in Chromium' : `a newcomer (${noChromium})`, () => {
  const errors: string[] = [];
  let site: Awaited<ReturnType<typeof hostSite>>;
  let browser: Browser;
  let page: Page;
  const { press, see, form, balance } = userOf(() => page);
  const flip = (name: string) => page.getByRole('switch', { name }).click();
  const openElsewhere = async (url: string) => {
    await page.close();
    await openPage();
    await page.goto(url);
  };

  async function openPage(): Promise<void> {
    page = await browser.newPage({ viewport: { width: 1024, height: 768 }, reducedMotion: 'reduce' });
    page.setDefaultTimeout(patience.timeout);
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
  }

  beforeAll(async () => {
    [site, browser] = await Promise.all([hostSite(), launchChromium()]);
  });
  beforeEach(openPage);
  afterAll(() => Promise.all([browser?.close(), site?.close()]));
  afterEach(async () => {
    await page.close();
    expect(errors.splice(0)).toEqual([]);
  });

  test('meets one idea in under 200 KB, sends $10, and is remembered to want everything', async () => {
    await page.goto(site.url);
    await see('.equation', 'Audit passes');
    expect([...site.served.values()].reduce((sum, bytes) => sum + bytes)).toBeLessThan(200_000);
    await see('.picture :is(h3, .lane-name, dd b)', /^Bank C Queue Q1 Bank A \$100\.00 Queue Q2 Bank B \$100\.00$/);
    await see('main :is(button, a, input, select)', /^Start: .* minutes Send$/);
    expect(await accessibilityProblems(page)).toEqual([]);
    await page.locator('.nq dfn').first().focus();
    await see('.meaning', 'The Number of messages from its Queue');

    await press('Send');
    await see('.in-flight', 'debit $10 credit $10');
    await see(form(), '$10.00 from A1 to A2 is settled');
    await press('Show everything');
    await page.goto(site.url);
    await see('.picture h3', 'ATM2');
    const bottoms = await page.evaluate<number[]>(
      `[...document.querySelectorAll('.requests .primary, [data-account="A2"], .equation')].map((it) => it.getBoundingClientRect().bottom)`,
    );
    expect(Math.max(...bottoms)).toBeLessThan(768);
  });

  test.each([
    [1024, 768],
    [1440, 900],
    [375, 667],
  ])('finds every caption true, and on the screen with its picture and verdict, at %i by %i', async (width, height) => {
    await page.setViewportSize({ width, height });
    await page.goto(site.url);
    await walkThePath(page);
  });

  test.each([
    ['outbox', 8, 'Outbox', /A2 is \$10\.00 short\. With no outbox/],
    ['nq', 8, 'NQ saved', /A1 is \$10\.00 short\. With NQ saved apart/],
    ['resending', 8, 'Resending', /A2 is \$10\.00 short\..* With no resending/],
    ['key', 7, 'Key', /A1 is \$10\.00 short\. A2 has \$10\.00 too much\. With no key/],
  ])('tries the failure of %s with the safeguard on and off', async (id, step, name, damage) => {
    await page.clock.install();
    const tryIt = async () => {
      await press(/^Send and/);
      await see('.experiment', 'The customer asks');
      await page.clock.runFor(12_000);
    };
    await page.goto(`${site.url}#chapter=${id}&step=${step}`);
    await see('.equation', 'Audit passes');
    await tryIt();
    await see(`${balance('A1')}, ${balance('A2')}, .equation`, /^\$90\.00 \$110\.00 .*Audit passes/);
    await flip(name);
    await tryIt();
    await see('.equation', damage);
  });

  test('goes back with Back, and opens a step from its link', async () => {
    await page.goto(site.url);
    await page.getByRole('link', { name: /^Start/ }).click();
    await see(':focus', 'Next');
    await page.getByRole('link', { name: 'The counter NQ' }).click();
    await press('Next');
    await page.keyboard.press('ArrowRight');
    await see('.caption', 'step 3 of 8');
    expect(await accessibilityProblems(page)).toEqual([]);
    const link = page.url();
    for (const place of ['NQ, step 2', 'NQ, step 1', 'A transfer, step 1', 'exactly once, even when']) {
      await page.goBack();
      await see('main', place);
    }
    await openElsewhere(link);
    await see('.equation', 'A1 is $10.00 short');
    await openElsewhere(`${site.url}#run=nq&without=nq&step=5`);
    await see('.caption', 'The counter NQ');
  });

  test('shares a network that was broken by hand, is told of a damaged link, and starts afresh', async () => {
    await page.goto(`${site.url}#view=all`);
    await flip('Key');
    await press('Send');
    await see(form(), 'is settled');
    await press('Same request again');
    await see('.equation', 'Audit fails');
    await flip('Key');
    await see('.equation', /With no key.*does not undo the harm/);
    await flip('Outbox');
    const link = page.url();

    for (const damaged of [`${link}.`, link.slice(0, -20), `${site.url}#chapter=nq&step=3.`, `${site.url}#chapter=n`]) {
      await page.goto(damaged);
      await see('main', /^This is not what the link’s sender saw\. It is damaged.*Audit passes/);
    }
    await openElsewhere(link);
    await see('.equation', /Audit fails A1 is \$10\.00 short/);
    await see(balance('A2'), '$120.00');
    await see('.switch', /^Outbox off .* on Resending on Key on$/);
    await press('Start afresh');
    await see('.switch', /^Outbox on/);
    await see(`${balance('A2')}, .equation`, /^\$100\.00 .*Audit passes/);
    await page.goBack();
    await see(balance('A2'), '$120.00');

    await press('Start afresh');
    await press('Break it for me');
    await see('.equation', /A2 is \$10\.00 short.*With no outbox/);
  });
});
