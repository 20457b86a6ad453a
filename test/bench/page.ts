import { parseArgs } from 'node:util';
import { chromiumPath, launchChromium } from '../page/browsers.ts';
import { median, printTable, whole } from './rig/figures.ts';
import { settledRate } from './rig/load.ts';
import { startQueuebank } from './rig/queuebank.ts';
import { withServers } from './rig/servers.ts';
import { randomTransfers } from './rig/workload.ts';

// What an open page costs at full load. The stream alone is a browser on another machine.

const { values: options } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, seconds: { type: 'string', default: '5' } },
});
const [rounds, seconds] = [Number(options.rounds), Number(options.seconds)];

/** Each starts watching, and resolves to a function that stops. */
const watchers = {
  'No page': async () => async () => {},
  'The stream alone': async (url) => {
    const closing = new AbortController();
    const { body } = await fetch(`${url}/v1/live/stream`, { signal: closing.signal });
    body.pipeTo(new WritableStream()).catch(() => {});
    return async () => closing.abort();
  },
  ...(chromiumPath && {
    'Chromium on the same machine, with no GPU': async (url) => {
      const browser = await launchChromium();
      const page = await browser.newPage();
      await page.goto(url);
      await page.getByText('Audit passes').waitFor();
      return () => browser.close();
    },
  }),
};

const next = randomTransfers();
const loads = {
  'single requests': (http) => ({ callers: 64, send: () => http.one(next()) }),
  batches: (http) => ({ callers: 8, send: () => http.batch(next, 2_000) }),
};

await withServers(async (servers) => {
  const rows = [];
  for (const [loadName, load] of Object.entries(loads)) {
    const rates = new Map(Object.keys(watchers).map((name) => [name, []]));
    // One warm network for all, since a new one speeds up by more than a page costs.
    const system = await startQueuebank(servers);
    await settledRate(system, { ...load(system.http), seconds: 8 });
    for (let round = 0; round < rounds; round += 1) {
      for (const [name, watch] of Object.entries(watchers)) {
        const stop = await watch(system.consoleUrl);
        // The console goes on watching for three seconds after a page has closed.
        await settledRate(system, { ...load(system.http), seconds: 3 });
        rates.get(name).push((await settledRate(system, { ...load(system.http), seconds })).perSecond);
        await stop();
      }
    }
    await system.close();
    for (const [name, measured] of rates) {
      const cost = 1 - median(measured) / median(rates.get('No page'));
      rows.push([
        loadName,
        name,
        whole(median(measured)),
        measured.map(whole).join(' / '),
        `${(100 * cost).toFixed(1)}%`,
      ]);
    }
  }
  printTable(['Load', 'Watching', 'Settled a second', 'Each round', 'Cost'], rows);
});
