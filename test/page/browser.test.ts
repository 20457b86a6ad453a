import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startConsole } from '../../services/console/console.ts';
import { networkForSuite } from '../integration/support/networks.ts';
import { accessibilityProblems, chromiumPath, launchChromium, noChromium, patience, userOf } from './browsers.ts';
import { walkThePath } from './path.ts';
import { traceOfForgetfulReceiver } from './traces.ts';

// The tests tell one story on one network, in order.
describe.runIf(chromiumPath)(chromiumPath ? 'the page in Chromium' : `the page (${noChromium})`, () => {
  const network = networkForSuite();
  const errors: string[] = [];
  const origins = new Set<string>();
  let browser: Browser;
  let page: Page;

  const { press, choose, see, form, balance } = userOf(() => page);

  async function newPage(): Promise<Page> {
    // Without motion, no check of contrast can catch something half faded in.
    const opened = await browser.newPage({ viewport: { width: 1366, height: 768 }, reducedMotion: 'reduce' });
    opened.setDefaultTimeout(patience.timeout);
    return opened;
  }

  beforeAll(async () => {
    browser = await launchChromium();
    page = await newPage();
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('request', (request) => origins.add(new URL(request.url()).origin));
    await page.goto(`${network.url}/#view=all`);
  });
  afterAll(() => browser?.close());
  afterEach(() => {
    expect(errors.splice(0)).toEqual([]);
    expect([...origins]).toEqual([network.url]);
  });

  test('sends $10, and the same request again moves nothing', async () => {
    await see('.equation', /\$1,700\.00 \+ .* \$0\.00 = Opening total \$1,700\.00 Audit passes/);
    await press('Send');
    await see(form(), 'by the direct route is settled');
    await see(balance('A1'), '$90.00');
    await see(balance('A2'), '$110.00');
    await see('[data-queue="Q1"] .nq', 'NQ 1');

    await press('Same request again');
    await see(form(), 'Same key, so nothing moved again');
    expect(await network.balances('A1', 'A2')).toEqual({ A1: '90.00', A2: '110.00' });
  });

  test('steps through a kill after the commit, and shows the skip and the totals', async () => {
    await press('Faults of Bank A');
    await see('.menu', /Faults of Bank A .* apply:after-commit just after it saves/);
    expect(await accessibilityProblems(page)).toEqual([]);
    await press('apply:after-commit');
    await see('[data-node="A"]', 'Will crash at apply:after-commit');
    await choose('Step by step');
    await page.getByRole('button', { name: 'Deliver next' }).waitFor();
    await press('Send');
    await see('[data-queue="Q1"] .outbox', '#2 debit $10');
    await see('[data-queue="Q2"] .outbox', '#2 credit $10');

    await press('Deliver next: Q1 #2');
    await see('[data-queue="Q1"]', /\d skipped/);
    await see(
      '.journal',
      /Bank A commits: skips a message that NQ covers\..*Bank A crashes.*takes \$10\.00 from A1, which now holds \$80/,
    );
    await see(balance('A1'), '$80.00');
    await see('.equation', /\$1,690\.00 \+ .* \$10\.00 = Opening total \$1,700\.00 Audit passes/);

    await choose('Real time');
    await see(balance('A2'), '$120.00');
    await see('.charts', 'A crashed');
  });

  test('reads amounts as people type them, and keeps a memo as text', async () => {
    const memo = '<img src=x onerror=alert(1)> & <b>rent</b>';
    await form().getByLabel('Amount').fill('10,50');
    await press('Send');
    await see(form(), 'is ambiguous');

    await form().getByLabel('Amount').fill('$1,000.00');
    await form().getByLabel('Route').selectOption('Holding');
    await form().getByLabel('Memo').fill(memo);
    await page.keyboard.press('Enter');
    await see(form(), '$1,000.00 from A1 to A2 by the holding route is refused (insufficient funds)');
    await press('See its timeline');
    await see('.story', memo);
    await see('.sequence', /Q1 #3 debit if funded.*A to C #\d+ refused/);
    expect(await page.locator('.story img').count()).toBe(0);
  });

  test('looks into an outbox and a statement', async () => {
    await choose('Outboxes');
    await see('.inside tbody', /^#3 .* debit-if-funded A1 1000\.00 .* #1 .* debit A1 10\.00 .* applied$/);
    await choose('Statements');
    await see('.inside tbody', /\d{4}, .* debit A2 page-\w+ −\$10\.00 \$80\.00 .* −\$10\.00 \$90\.00$/);
    await page.locator('.inside tbody .link').first().click();
    await see('.story', '$10.00 from A1 to A2 by the direct route is settled');
  });

  test('stays up while nodes are dead and cut, and is accessible so, in dark and on a phone', async () => {
    await network.inject({ type: 'cut', node: 'ATM1' }, { type: 'drop', queue: 'Q2', rate: 0.5 });
    await choose('Cash');
    await press('Withdraw');
    await see(form('Withdrawal'), 'ATM1 dispensed $20.00 from A1 in partition mode');

    await page.getByRole('button', { name: 'Faults of Bank C' }).focus();
    for (const key of ['Enter', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key, { delay: 50 });
    await see('[data-node="C"]', 'Crashed');
    await see('[data-node="ATM1"]', /Cut off Partition mode/);
    await see('.equation', /−\$20\.00 = .* Audit passes/);
    expect(await accessibilityProblems(page)).toEqual([]);

    await page.emulateMedia({ colorScheme: 'dark' });
    await page.setViewportSize({ width: 360, height: 740 });
    expect(await accessibilityProblems(page)).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    await page.setViewportSize({ width: 1366, height: 768 });

    await press('Repair all');
    await see(balance('A1'), '$60.00');
  });

  test('walks the guided path without touching the data, and tries each failure on the real processes', async () => {
    const stored = await network.balances('A1', 'A2');
    await press('Show less');
    await walkThePath(page);
    expect(await network.balances('A1', 'A2')).toEqual(stored);

    for (const [index, link] of ['outbox&step=8', 'nq&step=8', 'resending&step=8', 'key&step=7'].entries()) {
      await page.goto(`${network.url}/#chapter=${link}`);
      await choose('Your real network');
      await see('.masthead', 'Live');
      await see('.equation', 'Audit passes');
      await press(/^Send and/);
      await see('.experiment', /Bank C (accepts|knows) it/);
      await see(balance('A2'), `$${Number(stored.A2) + 10 * (index + 1)}.00`);
      await network.settled();
    }
    await see('.experiment', 'No answer comes, so they ask again. Bank C knows it for a repeat.');
    const { nodes, queues } = await network.state();
    expect(nodes.map(({ id, restarts }) => [id, restarts]).slice(0, 3)).toEqual([
      ['A', 2],
      ['B', 0],
      ['C', 3],
    ]);
    expect(queues[1]?.misdeliveries.drop).toBe(0);
    expect(await network.balance('A1')).toBe('20.00');
    expect(errors.splice(0).filter((error) => !/status of 50\d/.test(error))).toEqual([]);
    await press('Leave the chapters');
  });

  test("shows the demo's transfers settle on the first screen, untouched", async () => {
    await press('Show everything');
    await press(/^Start$/);
    await see('.traffic', 'Stop');
    await press('Show less');
    await see('.latest', /\$(?!10\.00)\d+\.\d\d from A\d to A\d is settled/);
    await press('Show everything');
    await press(/^Stop$/);
    await see('.traffic', 'Start');
  });

  test('pays once for a double click or a held Enter, and again for a later press', async () => {
    const paid = async () => 1000 - Number(await network.balance('alice'));
    await network.settled();
    const before = await paid();
    await choose('Transfer');
    await form().getByLabel('From').selectOption('alice');
    await form().getByLabel('To', { exact: true }).selectOption('bob');
    await form().getByLabel('Route').selectOption('Automatic');
    await form().getByLabel('Amount').fill('1');
    await page.getByRole('button', { name: 'Send' }).dblclick({ delay: 100 });
    await see(form(), '$1.00 from alice to bob by the local route is settled');
    await form().getByLabel('Amount').fill('20');
    for (let repeats = 0; repeats < 6; repeats++) await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await see(form(), '$20.00 from alice to bob by the local route is settled');
    expect((await paid()) - before).toBeCloseTo(21);
    const pressAgain = () => press('Send').then(paid);
    await expect
      .poll(async () => (await pressAgain()) - before, { ...patience, interval: 1_200 })
      .toBeGreaterThan(40.5);
  });

  test('keeps a withdrawal on show while it is retried, stops it when asked, and says what became of it', async () => {
    const earlier = page.getByRole('status', { name: 'Earlier requests' });
    const withdraw = async (atm: string, amount: string) => {
      await form('Withdrawal').getByLabel('ATM').selectOption(atm);
      await form('Withdrawal').getByLabel('Amount').fill(amount);
      await press(/^Withdraw$/);
    };
    const before = Number(await network.balance('A1'));
    await network.inject({ type: 'stop', node: 'ATM2' });
    await choose('Cash');
    await withdraw('ATM2', '4');
    await see(form('Withdrawal'), '$4.00 from A1 at ATM2: ATM2 is stopped. Still asking');
    await withdraw('ATM2', '2');
    await withdraw('ATM1', '1');
    await see(form('Withdrawal'), 'ATM1 dispensed $1.00');
    await choose('Transfer');
    await see(earlier, /\$4\.00 .* Still asking.* \$2\.00 .* Still asking/);
    expect(await accessibilityProblems(page)).toEqual([]);

    await press('Stop retrying');
    await see(earlier, /\$4\.00 .* not on record so far, so it has moved no money/);
    await press('Repair all');
    await see(earlier, /\$4\.00 .* not on record .* ATM2 dispensed \$2\.00/);
    await network.settled();
    expect(Number(await network.balance('A1'))).toBe(before - 3);
    for (const _request of ['stopped', 'dispensed']) await press('Dismiss');
    await see(earlier, /^$/);
    // Chromium itself reports each answer that is an error.
    expect(errors.splice(0).filter((error) => !/status of (404|503)/.test(error))).toEqual([]);
  });

  test('stops retrying when the forms leave the screen, and finds the withdrawal that had already arrived', async () => {
    await choose('Step by step');
    await page.getByRole('button', { name: 'Deliver next' }).waitFor();
    await choose('Cash');
    await form('Withdrawal').getByLabel('Amount').fill('3');
    await press(/^Withdraw$/);
    await see('.picture', /\$3(?![\d.,])/);
    await page.getByRole('link', { name: 'Labs' }).click();
    await page.getByRole('link', { name: 'Back to the picture' }).click();
    await choose('Cash');
    await see('.requests', /stopped sending it\. Its key is on record: ATM1 is asking for \$3\.00/);
    await choose('Real time');
    await see('.requests', 'ATM1 dispensed $3.00');
    await press('Dismiss');
    await choose('Transfer');
    await form().getByLabel('From').selectOption('alice');
    await form().getByLabel('Amount').fill('20');
  });

  test('keeps what is being typed while updates arrive', async () => {
    for (let n = 10; n < 36; n++) await network.client.openAccount({ id: `z${n}`, bank: 'B', balance: 0 });
    await see('[data-node="B"]', 'and more');
    await form().getByLabel('To').fill('z35');
    await network.client.openAccount({ id: 'dave', bank: 'C', balance: 3 });
    await see(balance('dave'), '$3.00');
    expect(await form().getByLabel('To').inputValue()).toBe('z35');
    await press('Send');
    await see(form(), '$20.00 from alice to z35 by the holding route is settled');
  });

  test('says what is wrong when the audit fails', async () => {
    await network.sql('B', "UPDATE accounts SET balance = balance + 500 WHERE id = 'A2'");
    await see('.equation', /≠ .* Audit fails .*A2/);
    await network.sql('B', "UPDATE accounts SET balance = balance - 500 WHERE id = 'A2'");
    await see('.equation', 'Audit passes');
  });

  test('replays a trace forward and back, and refuses a file that is none', async () => {
    const open = (content: unknown) =>
      page.getByLabel('Open a trace').setInputFiles({
        name: 'run.json',
        mimeType: 'application/json',
        buffer: Buffer.from(typeof content === 'string' ? content : JSON.stringify(content)),
      });
    const trace = traceOfForgetfulReceiver();
    await open({ ...trace, start: null });
    await see('.complaint', 'run.json is not a trace: its start is missing or wrong.');

    await open('');
    await see('.complaint', 'it is empty');
    await open(JSON.stringify(trace).slice(0, 99));
    await see('.complaint', 'cut short');
    await open('<!doctype html>');
    await see('.complaint', 'Open the .json file');

    await open(trace);
    await see(balance('A1'), '$100.00');
    for (const _step of trace.steps) await page.keyboard.press('ArrowRight');
    await see('.equation', `Audit fails ${trace.violation?.message}`);
    expect(await accessibilityProblems(page)).toEqual([]);
    await press('Back');
    await see('.caption', `Step ${trace.steps.length - 1} of ${trace.steps.length} ${trace.steps.at(-2)?.text}`);
    await page.goBack();
    await see('.masthead', 'Live');
  });

  test('serves the simulator and the labs too, which touch no stored data', async () => {
    const stored = await network.balances('A1', 'A2');
    await page.getByRole('link', { name: 'Remove a safeguard' }).click();
    await see('.masthead', 'Simulated');
    await press('Send');
    await see(balance('A1'), '$90.00');
    await page.getByRole('link', { name: 'Labs' }).click();
    await page.getByRole('link', { name: 'idempotency' }).click();
    await press('Grade');
    await see('.labs', /Play the failure.*Score: \d+\/100/);
    expect(await network.balances('A1', 'A2')).toEqual(stored);
  });

  test('asks for the token, takes it from a link, and reconnects by itself', async () => {
    const options = { control: network.control, host: '127.0.0.1', token: 'k3J+9xQ/7bZ=' };
    let guarded = await startConsole({ ...options, port: 0 });
    onTestFinished(() => guarded.close());
    await page.close();
    page = await newPage();
    await page.goto(`${guarded.url}/#token=${options.token}”`);
    await see('main', 'That is not the token');
    for (const [typed, outcome] of [
      ['wrong', 'That is not the token'],
      [options.token, 'Audit passes'],
    ] as const) {
      await page.getByLabel('Token', { exact: true }).fill(typed);
      await page.keyboard.press('Enter');
      await see('main', outcome);
    }

    await page.evaluate('sessionStorage.clear()');
    await page.goto('about:blank');
    await page.goto(`${guarded.url}/#token=${options.token}`);
    await press('Send');
    await see(form(), 'is settled');
    expect(page.url()).toBe(`${guarded.url}/`);

    await guarded.close();
    await see('.masthead', 'Connection lost');
    await see('.equation', 'No verdict yet');
    await press('Show everything');
    await press('Wipe the broker');
    await see('.complaint', 'No answer');
    await network.client.openAccount({ id: 'carol', bank: 'C', balance: 7 });
    guarded = await startConsole({ ...options, port: Number(new URL(guarded.url).port) });
    await see(balance('carol'), '$7.00');
    await see('.complaint', /^$/);
  });
});
