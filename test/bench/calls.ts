import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { startNetwork } from '../../services/test-kit/index.ts';
import { Client } from '../../shared/client/index.ts';
import { median, printTable } from './rig/figures.ts';
import { randomTransfers } from './rig/workload.ts';

// Everything else that users call, embedded and on servers, at one size and at ten times that.

const sizes = [
  { accounts: 500, transfers: 10_000 },
  { accounts: 5_000, transfers: 100_000 },
];

async function medianMs(work, times = 15) {
  const durationsMs = [];
  for (let run = 0; run < times; run++) {
    const startedMs = performance.now();
    await work(run);
    durationsMs.push(performance.now() - startedMs);
  }
  return median(durationsMs);
}

function networkOf(accounts) {
  const accountsAt = (bank) =>
    Array.from({ length: accounts }, (_, index) => ({
      id: bank.toLowerCase() + index,
      bank,
      balance: 1e6,
      overdraft: true,
    }));
  const atms = [{ id: 'ATM1', offlineLimit: 200 }];
  return { banks: ['A', 'B', 'C'], clearing: 'C', atms, accounts: [...accountsAt('A'), ...accountsAt('B')] };
}

async function measure(backend, { accounts, transfers }) {
  const startedMs = performance.now();
  const network = await startNetwork({ backend, network: networkOf(accounts), timeoutMs: 300_000 });
  const times = { 'Start a test-kit network': performance.now() - startedMs };
  try {
    const client = new Client(network.url);
    const next = randomTransfers({ accounts });
    const cli = (...words) => promisify(execFile)(process.execPath, ['dist/services/cli/main.js', ...words]);
    times['Settle the history, per 1,000 transfers'] =
      (await medianMs(async () => {
        for (let sent = 0; sent < transfers; sent += 2_000) await client.batch(Array.from({ length: 2_000 }, next));
        await network.settled();
      }, 1)) /
      (transfers / 1_000);
    const settle = (route) => async (run) => {
      await client.transfer({ ...next(), id: `${route}${run}`, route });
      await client.getTransfer(`${route}${run}`, { waitSeconds: 30 });
    };
    times['A direct transfer, until `settled`'] = await medianMs(settle('direct'));
    times['A holding transfer, until `settled`'] = await medianMs(settle('holding'));
    times['An ATM withdrawal'] = await medianMs(() => client.withdraw({ atm: 'ATM1', account: 'a0', amount: 1 }));
    times['Open an account'] = await medianMs((run) => client.openAccount({ id: `new${run}`, bank: 'A', balance: 0 }));
    await network.settled();
    times['A page of a statement'] = await medianMs(() => client.statement('a0'));
    times['A page of transfers'] = await medianMs(() => client.transfers({ account: 'a0', order: 'newest' }));
    times['The pending transfers'] = await medianMs(() => client.transfers({ status: 'pending' }));
    times['A timeline'] = await medianMs((run) => client.timeline(`holding${run}`));
    times['`GET /v1/state`'] = await medianMs(() => client.state());
    times['A full audit'] = await medianMs(async () => {
      if (!(await client.audit()).ok) throw new Error('The audit failed');
    }, 3);
    times['`queuebank --help`'] = await medianMs(() => cli('--help'), 5);
    times['`queuebank status`'] = await medianMs(() => cli('status', '--url', network.url), 5);
    return times;
  } finally {
    await network.dispose();
  }
}

const columns = [];
for (const backend of ['embedded', 'servers']) {
  for (const size of sizes)
    columns.push({ name: `${backend}, ${size.transfers / 1_000}k`, times: await measure(backend, size) });
}
printTable(
  ['Median (ms)', ...columns.map(({ name }) => name)],
  Object.keys(columns[0].times).map((call) => [call, ...columns.map(({ times }) => Math.round(times[call]))]),
);
