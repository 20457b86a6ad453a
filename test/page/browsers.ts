import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Locator, type Page } from 'playwright-core';
import { expect } from 'vitest';

function findOnPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).find((path) => existsSync(path));
}

export const chromiumPath =
  process.env.QUEUEBANK_CHROMIUM ?? findOnPath('chromium', 'chromium-browser', 'google-chrome', 'chrome.exe');

export const firefoxPath = process.env.QUEUEBANK_FIREFOX ?? findOnPath('firefox-esr', 'firefox', 'firefox.exe');

export const patience = { timeout: 60_000 };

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

/** What a user does, on whichever page is open at the time. */
export function userOf(page: () => Page) {
  const textOf = async (place: string | Locator) =>
    (await (typeof place === 'string' ? page().locator(place) : place).allInnerTexts()).join(' ').replace(/\s+/g, ' ');
  return {
    press: (name: string | RegExp) => page().getByRole('button', { name }).first().click(),
    choose: (name: string) => page().getByRole('radio', { name }).click(),
    see: (place: string | Locator, text: string | RegExp) => expect.poll(() => textOf(place), patience).toMatch(text),
    form: (name = 'Transfer') => page().getByRole('form', { name }),
    balance: (account: string) => `[data-account="${account}"] dd b`,
  };
}
