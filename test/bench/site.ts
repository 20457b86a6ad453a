import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { labs } from '../../services/labs/labs.ts';
import { grade } from '../../services/labs/simulated/grader/grade.ts';
import { launchChromium } from '../page/browsers.ts';
import { hostSite } from '../page/static-host.ts';
import { median, printTable, whole } from './rig/figures.ts';

// How soon the static site can be used, with an empty cache. `--labs` grades in the browser and outside it instead.

const { values: options } = parseArgs({ options: { labs: { type: 'boolean' } } });
const rounds = 5;
const links = {
  Loopback: { latency: 0, downloadThroughput: -1 },
  '10 Mbit/s, 40 ms': { latency: 40, downloadThroughput: 1_250_000 },
};

const [site, browser] = await Promise.all([hostSite(), launchChromium()]);

async function firstView(link) {
  const page = await browser.newPage();
  const tools = await page.context().newCDPSession(page);
  await tools.send('Network.enable');
  await tools.send('Network.emulateNetworkConditions', { offline: false, uploadThroughput: -1, ...link });
  await page.addInitScript(`window.usable = new Promise((resolve) => new MutationObserver(() => {
    if (document.querySelector('.equation.passes')) requestAnimationFrame(() => resolve(performance.now()));
  }).observe(document, { childList: true, subtree: true, attributes: true }))`);
  await page.goto(site.url);
  const usableMs = await page.evaluate('usable');
  await page.close();
  return usableMs;
}

async function gradeBothWays(labId, path) {
  const source = readFileSync(path, 'utf8');
  const page = await browser.newPage();
  await page.goto(`${site.url}#lab=${labId}`);
  await page.getByRole('textbox').press('ControlOrMeta+A');
  await page.keyboard.insertText(source);
  const startMs = performance.now();
  await page.getByRole('button', { name: 'Grade' }).click();
  const score = await page.getByText('Score:').innerText({ timeout: 300_000 });
  const browserMs = performance.now() - startMs;
  await page.close();
  const { results } = await grade({ labId, source, seeds: [] });
  return [path, score, whole(browserMs), String(results.score), whole(results.execution_time * 1000)];
}

const rows = [];
if (options.labs) {
  for (const { id } of labs) {
    rows.push(await gradeBothWays(id, `services/labs/simulated/course/${id}/solution.ts`));
    rows.push(await gradeBothWays(id, `test/labs/solutions/${id}/reference.ts`));
  }
  printTable(['File', 'In the browser', 'ms', 'Command line', 'ms'], rows);
  if (rows.some(([, shown, , score]) => shown !== `Score: ${score}/100`)) process.exitCode = 1;
} else {
  for (const [name, link] of Object.entries(links)) {
    const times = [];
    for (let round = 0; round < rounds; round += 1) times.push(await firstView(link));
    const kilobytes = [...site.served.values()].reduce((sum, bytes) => sum + bytes) / 1000;
    rows.push([name, whole(kilobytes), whole(median(times)), times.map(whole).join(' / ')]);
  }
  printTable(['Link', 'KB, gzipped', 'Usable after, ms', 'Each round'], rows);
}
await Promise.all([browser.close(), site.close()]);
