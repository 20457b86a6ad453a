import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { labs } from '../../services/labs/labs.ts';
import { accessibilityProblems, chromiumPath, launchChromium, noChromium, patience, userOf } from './browsers.ts';
import { hostSite } from './static-host.ts';
import { traceOfTenBanks } from './traces.ts';

test('queuebank site replaces an earlier site, and touches nothing else', () => {
  const folder = mkdtempSync(join(tmpdir(), 'queuebank-site-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const site = (dir: string) =>
    spawnSync(process.execPath, ['dist/services/cli/main.js', 'site', dir, '--json'], { encoding: 'utf8' });
  const out = join(folder, 'week 7');
  expect(JSON.parse(site(out).stdout).files).toContain('index.html');
  for (const file of ['CNAME', 'assets/slides.pdf', 'assets/old.js']) writeFileSync(join(out, file), 'x');
  writeFileSync(join(out, 'assets/files.json'), '["old.js"]');
  expect(site(out).status).toBe(0);
  expect(readdirSync(out)).toContain('CNAME');
  expect(readdirSync(join(out, 'assets')).filter((name) => /^(old|slides)/.test(name))).toEqual(['slides.pdf']);

  writeFileSync(join(folder, 'index.html'), 'mine');
  expect(site(folder)).toMatchObject({ status: 2, stderr: expect.stringContaining('holds other files') });
  expect(site(join(folder, 'index.html'))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('it is a file'),
  });
  expect(readFileSync(join(folder, 'index.html'), 'utf8')).toBe('mine');
});

describe.runIf(chromiumPath)(chromiumPath ? 'the site in Chromium' : `the site (${noChromium})`, () => {
  const errors: string[] = [];
  let site: Awaited<ReturnType<typeof hostSite>>;
  let browser: Browser;
  let page: Page;
  const { press, choose, see, form, balance } = userOf(() => page);
  const flip = (name: string) => page.getByRole('switch', { name }).click();
  const stop = async (bank: string) => {
    await press(`Faults of ${bank}`);
    await press('Stop It crashes');
    await see(`[data-node="${bank.at(-1)}"]`, 'Crashed');
  };
  const _toTheEnd = async () => page.getByRole('slider', { name: 'Step' }).press('End');
  /** What is cut short in the picture, or lies over something else. */
  const illegible = () =>
    page.evaluate(`(() => {
      const boxes = [...document.querySelectorAll('.picture :is(.tag:not(dd), .account > *, h3, .nq, .outbox, .lane-name > span)')]
        .map((element) => [element.textContent, element.getBoundingClientRect()]);
      const cut = [...document.querySelectorAll('.node, .node :is(h3, dt)')].filter((it) => it.scrollWidth > it.clientWidth);
      return boxes.flatMap(([text, a], index) => boxes.slice(index + 1)
        .filter(([, b]) => a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom)
        .map(([other]) => text + ' / ' + other)).concat(cut.map((it) => it.textContent));
    })()`);

  beforeAll(async () => {
    [site, browser] = await Promise.all([hostSite(), launchChromium()]);
    page = await browser.newPage({ viewport: { width: 1280, height: 720 }, reducedMotion: 'reduce' });
    page.setDefaultTimeout(patience.timeout);
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on(
      'request',
      (request) => /^blob:/.test(request.url()) || request.url().startsWith(site.url) || errors.push(request.url()),
    );
    await page.goto(`${site.url}#view=all`);
  });
  afterAll(() => Promise.all([browser?.close(), site?.close()]));
  // Typing over a selection makes Chromium itself try to keep its colours. The policy refuses, and nothing is lost.
  afterEach(() => expect(errors.splice(0).filter((error) => !error.startsWith('Applying inline style'))).toEqual([]));

  test('opens at rest, and says that it is simulated', async () => {
    await see('.equation', /\$1,700\.00 Audit passes/);
    await see('.masthead', /simulated network.*Simulated/);
    await see('.traffic', 'Start');
    expect([...site.served.keys()].filter((file) => /lab|hints|grader|wasm/.test(file))).toEqual([]);
    await see('.traffic option', /20\/s 100\/s$/);
    expect(await accessibilityProblems(page)).toEqual([]);
  });

  test('sends, shows the timeline, and forgets an error once the outage has ended', async () => {
    await stop('Bank C');
    await press('Send');
    await see(form(), 'C is stopped.');
    await press('Repair all');
    await see(form(), 'No answer came during the outage.');
    await see(':focus', 'Repair all');
    await press('Send');
    await see(form(), 'is settled');
    await see(balance('A2'), '$110.00');
    await choose('Cash');
    await press('Withdraw');
    await see(form('Withdrawal'), 'ATM1 dispensed $20.00 from A1');
    await press('See its timeline');
    await see('.sequence', /asked Bank A for approval.*dispensed/);
    await page.locator('.inside .field input').fill('');
    await press('Show the newest');
    await see('.story', 'ATM1 dispensed $20.00');
    await choose('Events');
  });

  test.each([1280, 360])('shows every fault on its owner and clear of all else, %i pixels wide', async (width) => {
    await page.setViewportSize({ width, height: 720 });
    for (const point of ['apply:before-commit', 'apply:after-commit', 'send:after-publish']) {
      await press(/^Faults of ATM1$/);
      await press(point);
    }
    await press('Faults of Q1');
    for (const half of await page.getByRole('radio', { name: 'Half' }).all()) await half.click();
    await page.keyboard.press('Escape');
    await see(':focus', /^Q1$/);
    await see('[data-queue="Q1"]', '50% lost 50% sent twice 50% delayed');
    expect(await illegible()).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    const wipe = () =>
      page.evaluate(
        `(({ x, y }) => [x, y + scrollY])(document.querySelector('.toolbar > :last-child').getBoundingClientRect())`,
      );
    const before = await wipe();
    await press('Repair all');
    await see('[data-node="ATM1"]', /^(?!.*Will crash)/);
    expect(await wipe()).toEqual(before);
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  test('loses money by hand without a safeguard, and starts afresh', async () => {
    await flip('Key');
    await choose('Transfer');
    await press('Same request again');
    await see('.equation', /Audit fails.*A1 is \$10\.00 short/);
    await stop('Bank B');
    await form().getByLabel('Amount').fill('5');
    await press('Send');
    await see('.equation', /\$5\.00 = .*Audit fails/);
    await stop('Bank C');
    await press('Same request again');
    await see(form(), /C is stopped\. Its key is on record: .* pending.* Sending it again may pay twice/);
    await press('Start afresh');
    await see('.equation', 'Audit passes');
    await see(balance('A1'), '$100.00');
    await see(form(), /again$/);
  });

  test("answers a mistyped amount with its own refusal, and not with an earlier transfer's success", async () => {
    await stop('Bank B');
    await press('Send');
    await see(form(), 'is pending');
    await form().getByLabel('Amount').fill('10,50');
    await press('Send');
    await press('Repair all');
    await choose('Timeline');
    await see('.story', 'is settled');
    await see(form(), /^(?!.*route is).*is ambiguous/);
    await press('Start afresh');
  });

  test('has words for a waiting message on a phone', async () => {
    await page.setViewportSize({ width: 360, height: 720 });
    await choose('Step by step');
    await press('Send');
    await see('[data-queue="Q1"]', 'debit $10');
    expect(await illegible()).toEqual([]);
    await choose('Real time');
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  test('pages through a statement and back, and keeps the focus', async () => {
    await choose('Statements');
    await page.getByLabel('Rate of demo traffic').selectOption('100');
    await press(/^Start$/);
    await see('[data-queue="Q1"] .nq', /NQ ([5-9]\d|\d{3})/);
    await press('Stop');
    await see('.picture .outbox', /^[outbox ]+$/);
    await choose('Events');
    await choose('Statements');
    const rows = async () => {
      await see('.inside tbody', '$');
      return page.locator('.inside tbody tr').allInnerTexts();
    };
    const newest = await rows();
    await press('Older');
    await see(':focus', 'Older');
    expect((await rows()).filter((row) => newest.includes(row))).toEqual([]);
    await press('Newer');
    await expect.poll(async () => (await rows()).includes(newest[0]), patience).toBe(true);
    await press('Start afresh');
  });

  test('tells ten banks apart by the ends of their names, and shows whom a verdict names', async () => {
    const buffer = Buffer.from(JSON.stringify(traceOfTenBanks()));
    await page.getByLabel('Open a trace').setInputFiles({ name: 'ten.json', mimeType: 'application/json', buffer });
    await see('.picture h3', /first-national-ban-0 .* first-national-ban-9$/);
    await see(balance('carol'), '$100.00');
    for (const width of [360, 1280]) {
      await page.setViewportSize({ width, height: 720 });
      expect(await illegible()).toEqual([]);
    }
    await page.keyboard.press('Escape');
    await see('.toolbar', 'Real time');
  });

  test('gives the second half of a double click to nothing that the first has turned into its opposite', async () => {
    await page.getByRole('switch', { name: 'Resending' }).dblclick();
    await see('.safeguards', 'Resending is off');
    await press('Start afresh');
  });

  test('says that a transfer waits only for its receipts', async () => {
    await choose('Step by step');
    await press('Send');
    for (const queue of ['Q1', 'Q2']) await press(`Deliver next: ${queue}`);
    await press('See its timeline');
    await see('.inside', /is pending\. The money has moved\..* waiting for the receipts/);
  });

  test('holds no reference solution', () => {
    const bare = (text: string) => text.replace(/\\n|[\s'"`+\\]/g, '');
    const everything = bare(site.files.map((file) => readFileSync(join(site.directory, file), 'utf8')).join());
    for (const { id } of labs) {
      const ending = (path: string) => bare(readFileSync(path, 'utf8')).slice(-200);
      expect(everything.includes(ending(`services/labs/simulated/course/${id}/solution.ts`))).toBe(true);
      expect(everything.includes(ending(`test/labs/solutions/${id}/reference.ts`))).toBe(false);
    }
  });
});
