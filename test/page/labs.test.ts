import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../labs/command-line.ts';
import { edited, graded, solution, starter } from '../labs/solutions.ts';
import { accessibilityProblems, chromiumPath, launchChromium, noChromium, patience, userOf } from './browsers.ts';
import { hostSite } from './static-host.ts';

test.each(['9', '0', 'wallet', '1-3', '1,,2', ''])('queuebank site refuses --labs "%s"', (list) => {
  const command = ['dist/services/cli/main.js', 'site', scratchFolder(), '--labs', list];
  const { status, stderr } = spawnSync(process.execPath, command, { encoding: 'utf8' });
  expect([status, stderr]).toEqual([2, expect.stringContaining('--labs 1,2,3')]);
});

describe.runIf(chromiumPath)(chromiumPath ? 'the labs in Chromium' : `the labs (${noChromium})`, () => {
  const errors: string[] = [];
  let site: Awaited<ReturnType<typeof hostSite>>;
  let browser: Browser;
  let page: Page;
  const { press, choose, see } = userOf(() => page);
  const follow = (name: string) => page.getByRole('link', { name }).first().click();
  const type = async (source: string) => {
    await page.getByRole('textbox', { name: 'solution.ts' }).press('ControlOrMeta+A');
    await page.keyboard.insertText(source);
  };
  const downloaded = async (button: string) => {
    const [download] = await Promise.all([page.waitForEvent('download'), press(button)]);
    return { name: download.suggestedFilename(), text: readFileSync(await download.path(), 'utf8') };
  };
  const load = ({ name, text }: { name: string; text: string }) =>
    page.getByLabel('Load a file').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
  /** Each has storage of its own, like another computer. */
  const openFreshBrowser = async () => {
    await page?.close();
    page = await browser.newPage({ viewport: { width: 1366, height: 650 }, reducedMotion: 'reduce' });
    page.setDefaultTimeout(patience.timeout);
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    await page.goto(`${site.url}#lab=3`);
  };

  beforeAll(async () => {
    [site, browser] = await Promise.all([hostSite(), launchChromium()]);
  });
  beforeEach(openFreshBrowser);
  afterAll(() => Promise.all([browser?.close(), site?.close()]));
  // Typing over a selection makes Chromium itself try to keep its colours. The policy refuses, and nothing is lost.
  afterEach(() => expect(errors.splice(0).filter((error) => !error.startsWith('Applying inline style'))).toEqual([]));

  test('grades as the command line does, and keeps the results through a replay, Back and another lab', async () => {
    await see('.handout', /Lab 3: Apply once, with NQ.*Hint 3 Questions/);
    await page.getByRole('button', { name: 'Grade' }).dblclick();
    const { score, tests } = await graded('apply-once', starter('apply-once'));
    await see('.score', `Score: ${score}/100`);
    const failures = tests.filter(({ status }) => status === 'failed').map(({ output }) => output);
    expect((await page.locator('.results :is(.cause, pre)').allTextContents()).join('\n\n')).toBe(
      failures.join('\n\n'),
    );
    expect(await accessibilityProblems(page)).toEqual([]);
    expect((await page.locator('.editor').boundingBox())?.height).toBeGreaterThan(400);

    await press('Play the failure');
    await page.getByRole('slider', { name: 'Step' }).press('End');
    await see('.equation', /Audit fails.*twice/);
    expect(await page.locator('.legend:visible').count()).toBe(0);
    await page.keyboard.press('Escape');
    await see(':focus', 'Play the failure');
    await page.waitForURL(/#lab=3$/);
    await press('Play the failure');
    await see('.caption', /Check \d: A crash/);
    await page.goBack();
    await page.locator('.results').waitFor();

    await follow('Primer');
    await see('.handout', 'Reading a trace');
    expect(await accessibilityProblems(page)).toEqual([]);
    await page.goBack();
    await see('.results:visible', 'Play the failure');
    await page.reload();
    await see('.score', `Score: ${score}/100`);
    await see('.labs nav', `apply-once ${score}`);
  });

  test('marks the line of an error until the next edit, and shows a log with no click', async () => {
    await type('// mine\nexport function* receive( {\n\n');
    await page.keyboard.press('ControlOrMeta+Enter');
    await see('.results', /solution.ts:\d: Syntax error/);
    await see('.cm-lintRange-error', 'export function* receive( {');
    await type('export function* receive() { for (;;); }');
    await expect.poll(() => page.locator('.cm-lintRange-error').count(), patience).toBe(0);
    await press('Grade');
    await see('.results', /endless loop.*Not tried/);

    await type(edited(starter('apply-once'), 'const change', "console.log('got', message.seq);\nconst change"));
    await press('Grade');
    await see('.results .log:visible', 'got 1');
    await see('.cm-lintRange-error', /^yield\* transact\(\(books\) => books.post/);

    await type(edited(solution('apply-once'), 'const change', "console.log('fine');\nconst change"));
    await press('Grade');
    await see('.score', /^Score: 100\/100 ?$/);
    await see('.results .log:visible', 'fine');
  });

  test('carries all work and its scores to another browser, and replaces no code unasked', async () => {
    const right = solution('apply-once');
    await type(right);
    await press('Grade');
    await see('.score', 'Score: 100/100');
    // This is how release 0.4.0 stored a lab's code.
    await page.evaluate(`localStorage.setItem('queuebank-lab-relay', '// from before')`);
    await page.reload();
    expect(await downloaded('Download')).toEqual({ name: 'lab3-apply-once.ts', text: right });
    const all = await downloaded('Save all work');

    await openFreshBrowser();
    await type('// newer');
    page.once('dialog', (dialog) => dialog.dismiss());
    await load(all);
    await see('.labs output', 'Nothing was changed');
    for (const text of [all.text.slice(0, -20), '{}', '']) {
      await load({ name: `${text.length}.json`, text });
      await see('.complaint', `${text.length}.json is neither`);
    }
    await see('.cm-content', /^\/\/ newer$/);
    page.once('dialog', (dialog) => dialog.accept());
    await load(all);
    await see('.labs output', 'Loaded lab 3 and lab 5');
    await see('.score', /^Score: 100\/100 ?$/);
    await type('// changed');
    await see('.score', 'before your last edit');
    await see('.labs nav', /apply-once 100 ?, edited/);

    await load({ name: 'lab2-outbox (1).ts', text: '// one\r\n// two' });
    await see('.labs output', 'Loaded lab 2');
    await follow('outbox');
    await see('.cm-content', /^\/\/ one \/\/ two$/);
    await follow('relay');
    await see('.cm-content', '// from before');
  });

  test('says so when the grader cannot be downloaded, and stores no score', async () => {
    await page.context().route('**/*.wasm', (route) => route.fulfill({ status: 502, body: 'Bad gateway' }));
    await press('Grade');
    await see('.results', /^The grader could not be downloaded/);
    await see('.labs nav', /apply-once 4 ordering/);
    errors.length = 0;
  });

  test('a site of some labs with no hints holds nothing of the others, and no hint', async () => {
    const some = await hostSite('--labs', '3, ordering', '--no-hints');
    onTestFinished(some.close);
    const everything = some.files.map((file) => readFileSync(join(some.directory, file), 'utf8')).join();
    expect(everything.match(/Lab \d: |Hint \d|turned away without taking the lock/g)).toEqual(['Lab 3: ', 'Lab 4: ']);
    await page.goto(`${some.url}#lab=1`);
    await see('.labs', /^Primer 3 apply-once 4 ordering Save.*names no lab of this site/);
    await follow('ordering');
    await see('.cm-content', 'your own solution of lab 3');
    await choose('Types');
    await see('.reading', 'setNq');
  });
});
