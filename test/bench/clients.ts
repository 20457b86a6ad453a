// Times what users call through the console and the CLI, at two sizes of history.
// Usage: npm run build && npx tsx test/bench/clients.ts [servers|embedded] [TRANSFERS]
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { startNetwork } from '../../services/testing/index.ts';
import { median, printTable, whole } from './rig/figures.ts';

const [backend = 'servers', usual = '20000'] = process.argv.slice(2);
const sizes = [Number(usual), 10 * Number(usual)];
const network = await startNetwork({ backend, timeoutMs: 600_000 });
const { client } = network;
const run = promisify(execFile);
const cli = (...words) =>
  run(process.execPath, ['dist/services/cli/main.js', ...words], { env: { QUEUEBANK_URL: network.url } });

let sent = 0;
let opened = 0;
const tenCents = { from: 'A1', to: 'A2', amount: 0.1 };
const calls = {
  'node, doing nothing': () => run(process.execPath, ['-e', '']),
  'queuebank --help': () => cli('--help'),
  'queuebank status': () => cli('status'),
  'queuebank transfer': () => cli('transfer', 'A1', 'A2', '1'),
  state: () => client.state(),
  'statement, oldest 100': () => client.statement('A1'),
  'statement, newest 100': () => client.statement('A1', { order: 'newest' }),
  timeline: () => client.timeline(`t${Math.floor(Math.random() * sent)}`),
  'transfer until settled': async () => client.getTransfer((await client.transfer(tenCents)).id, { waitSeconds: 60 }),
  withdrawal: () => client.withdraw({ atm: 'ATM1', account: 'alice', amount: 1 }),
  'open an account': () => client.openAccount({ id: `new${opened++}`, bank: 'A', balance: 0 }),
};

async function medianMs(call) {
  const timesMs = [];
  for (let round = 0; round < 15; round++) {
    const startedMs = performance.now();
    await call();
    timesMs.push(performance.now() - startedMs);
  }
  return median(timesMs).toFixed(1);
}

try {
  const rows = Object.keys(calls).map((name) => [name]);
  for (const size of sizes) {
    while (sent < size) await client.batch(Array.from({ length: 2_000 }, () => ({ id: `t${sent++}`, ...tenCents })));
    await network.settled();
    for (const row of rows) row.push(await medianMs(calls[row[0]]));
  }
  printTable([`Median ms, ${backend}`, ...sizes.map((size) => `${whole(size)} transfers`)], rows);
} finally {
  await network.dispose();
}
