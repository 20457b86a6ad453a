import { writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { parseCents } from '../../shared/model/money.ts';
import { startBaseline } from './baselines/start.ts';
import { twoPhaseCommit } from './baselines/two-phase-commit.ts';
import { barChart } from './rig/chart.ts';
import { median, percentile, printTable, whole } from './rig/figures.ts';
import { idleLatenciesMs, sendAlone } from './rig/idle-latency.ts';
import { settledRate } from './rig/load.ts';
import { startQueuebank } from './rig/queuebank.ts';
import { queryOnce, withServers } from './rig/servers.ts';
import { randomTransfers } from './rig/workload.ts';

// queuebank against two-phase commit and the textbook outbox, in one run on the same servers.

const { values: options } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '4' },
    chart: { type: 'string', default: 'docs/images/throughput.svg' },
  },
});
const [rounds, seconds] = [Number(options.rounds), Number(options.seconds)];

const direct = randomTransfers();
const holding = randomTransfers({ route: 'holding' });
const hot = randomTransfers({ accounts: 1 });
const singles = (next) => (system) => ({ callers: 64, send: () => system.http.one(next()) });
const batches = (next) => (system) => ({ callers: 8, send: () => system.http.batch(next, 2_000) });

await withServers(async (servers) => {
  const twoPhase = servers.defer(await startBaseline(servers, 'twophase'));
  const textbook = servers.defer(await startBaseline(servers, 'textbook'));
  // Like the baselines, it lives through all rounds: V8 takes several seconds of requests to optimise a process.
  const queuebank = servers.defer(await startQueuebank(servers));
  const inProcess = servers.defer(twoPhaseCommit(servers.postgresUrl));
  const callInProcess = async () => {
    const request = direct();
    await inProcess.transfer({ ...request, amount: parseCents(request.amount) });
    return 1;
  };

  const outboxes = [textbook, queuebank];
  const idleRows = [];
  async function measureIdle(state) {
    const timesMs = outboxes.map(() => []);
    // Short turns, so that a slow spell of the machine falls on both alike.
    for (let turn = 0; turn < 5 * rounds; turn++) {
      for (const [index, system] of outboxes.entries()) timesMs[index].push(...(await idleLatenciesMs(system, 20)));
    }
    const spreads = timesMs.map((times) => [0.5, 0.95].map((share) => percentile(times, share).toFixed(1)).join(' / '));
    idleRows.push([state, ...spreads, (median(timesMs[1]) / median(timesMs[0])).toFixed(2)]);
  }
  await measureIdle('Just started');

  // `against` names the row that a ratio is taken to. A row with no `system` gets a new queuebank each round,
  // since its audit would otherwise take longer every time.
  const rows = [
    { id: 'textbook', name: 'Textbook outbox, HTTP', system: textbook, load: singles(direct), against: '2pc-http' },
    { id: '2pc-http', name: 'Two-phase commit, HTTP', system: twoPhase, load: singles(direct) },
    {
      id: '2pc',
      name: 'Two-phase commit, in-process',
      system: twoPhase,
      load: () => ({ callers: 64, send: callInProcess }),
    },
    { id: 'single', name: 'queuebank, single requests', system: queuebank, load: singles(direct), against: '2pc-http' },
    { name: 'queuebank, single requests, holding route', system: queuebank, load: singles(holding), against: 'single' },
    { name: 'queuebank, single requests, one hot pair', system: queuebank, load: singles(hot), against: 'single' },
    { id: 'batch', name: 'queuebank, batches of 2,000', load: batches(direct), against: '2pc' },
    { name: 'queuebank, batches, holding route', load: batches(holding), against: 'batch' },
    { name: 'queuebank, batches, one hot pair', load: batches(hot), against: 'batch' },
  ].map((row) => ({ ...row, ours: row.name.startsWith('queuebank'), runs: [] }));

  for (let round = 1; round <= rounds; round++) {
    for (const row of rows) {
      const system = row.system ?? (await startQueuebank(servers));
      try {
        // No row pays for the writes of the one before it.
        await queryOnce(servers.postgresUrl, 'CHECKPOINT');
        await settledRate(system, { ...row.load(system), seconds: seconds / 2 });
        row.runs.push(await settledRate(system, { ...row.load(system), seconds }));
        await system.check();
      } finally {
        if (!row.system) await system.close();
      }
      console.error(`round ${round} of ${rounds}: ${row.name}: ${whole(row.runs.at(-1).perSecond)}`);
    }
  }

  for (const row of rows) row.perSecond = median(row.runs.map((run) => run.perSecond));
  printTable(
    ['Work', 'Settled a second', 'Lowest to highest', 'Answer p50 / p95 / p99 (ms)', 'Ratio'],
    rows.map(({ name, perSecond, runs, against }) => {
      const rates = runs.map((run) => run.perSecond);
      const answerMs = runs.flatMap((run) => run.answerMs);
      const other = against && rows.find((row) => row.id === against);
      return [
        name,
        whole(perSecond),
        `${whole(Math.min(...rates))} to ${whole(Math.max(...rates))}`,
        [0.5, 0.95, 0.99].map((share) => percentile(answerMs, share).toFixed(1)).join(' / '),
        other ? `${(perSecond / other.perSecond).toFixed(2)} × ${other.name}` : '',
      ];
    }),
  );
  await writeFile(options.chart, barChart(rows));

  await measureIdle('After the load above');
  // Under load the textbook runs its code once for each message, and queuebank once for each range. This evens that out.
  for (const system of outboxes) await sendAlone(system, 3_000);
  await measureIdle('After 3,000 more transfers, sent one at a time');
  for (const system of outboxes) await system.check();
  printTable(['Idle, request to both legs committed', 'Textbook p50 / p95 (ms)', 'queuebank', 'Ratio'], idleRows);
});
