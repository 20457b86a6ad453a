import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';

const names = ['chromium', 'chromium-browser', 'google-chrome', 'chrome.exe'];
const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));

export const chromiumPath = process.env.QUEUEBANK_CHROMIUM ?? onPath.find((path) => existsSync(path));

export const noChromium = 'no Chromium on PATH; QUEUEBANK_CHROMIUM can name one';

export function launchChromium(): Promise<Browser> {
  return chromium.launch({ executablePath: chromiumPath, args: ['--disable-gpu', '--disable-quic'] });
}

const axeSource = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** One line for each element that breaks one of axe's rules. */
export async function accessibilityProblems(page: Page): Promise<string[]> {
  // The debugging protocol is the one way past the page's content security policy.
  await page.evaluate(axeSource);
  const { violations } = await page.evaluate<import('axe-core').AxeResults>(
    `axe.run({ preload: false, resultTypes: ['violations'], rules: { 'target-size': { enabled: true } } })`,
  );
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`));
}
