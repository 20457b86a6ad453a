import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Redis } from 'ioredis';
import { median, printTable, whole } from './rig/figures.ts';
import { drive, settledRate, until } from './rig/load.ts';
import { startQueuebank } from './rig/queuebank.ts';
import { queryOnce, withServers } from './rig/servers.ts';
import { randomTransfers } from './rig/workload.ts';

// queuebank against itself: with a long history, many accounts, a backlog, and too much load.

const { positionals } = parseArgs({ allowPositionals: true });
const [turns, seconds] = [5, 3];
const megabytes = (bytes) => `${whole(bytes / 1e6)} MB`;
const percent = (part, all) => `${whole((100 * part) / all)}%`;

const loadsOf = (system, next = randomTransfers()) => ({
  singles: { callers: 64, send: () => system.http.one(next()) },
  batches: { callers: 8, send: () => system.http.batch(next, 2_000) },
});

/** Runs `work` on a new network, and audits that afterwards. */
async function onNewNetwork(servers, options, work) {
  const system = await startQueuebank(servers, options);
  try {
    const result = await work(system);
    const startedMs = performance.now();
    const { transfers } = await system.check();
    console.log(
      `Audit of ${whole(transfers)} transfers: clean, in ${((performance.now() - startedMs) / 1000).toFixed(1)} s`,
    );
    return result;
  } finally {
    await system.close();
  }
}

/** For each system, its rate in every turn. They take turns so that a slow spell of the machine falls on all alike. */
async function ratesInTurns(servers, kind, rows) {
  const rateOf = async ({ system, next }) =>
    (await settledRate(system, { ...loadsOf(system, next)[kind], seconds })).perSecond;
  await queryOnce(servers.postgresUrl, 'CHECKPOINT');
  for (const warmingUp of rows) await rateOf(warmingUp);
  const rates = rows.map(() => []);
  for (let turn = 0; turn < turns; turn++) {
    for (const [index, row] of rows.entries()) rates[index].push(await rateOf(row));
  }
  return rates;
}

function compareWithSmall(servers, ...large) {
  return onNewNetwork(servers, {}, async (system) => {
    const rows = [{ name: 'A small database', system }, ...large];
    const columns = [await ratesInTurns(servers, 'singles', rows), await ratesInTurns(servers, 'batches', rows)];
    const cell = (rates, small) => `${whole(median(rates))} (${percent(median(rates), median(small))})`;
    printTable(
      ['Settled a second', 'Single requests', 'Batches'],
      rows.map(({ name }, index) => [name, ...columns.map((rates) => cell(rates[index], rates[0]))]),
    );
  });
}

/** The highest memory of any node, and of Redis, while `work` runs. */
async function peaksDuring({ redisUrl }, system, work) {
  const redis = new Redis(redisUrl);
  const peaks = { nodeBytes: 0, redisBytes: 0 };
  let working = true;
  const sampling = (async () => {
    for (; working; await sleep(200)) {
      const [{ nodes }, memory] = await Promise.all([system.client.state(), redis.info('memory')]);
      peaks.nodeBytes = Math.max(peaks.nodeBytes, ...nodes.map((node) => node.rssBytes ?? 0));
      peaks.redisBytes = Math.max(peaks.redisBytes, Number(/used_memory:(\d+)/.exec(memory)[1]));
    }
  })();
  const result = await work();
  working = false;
  await sampling;
  redis.disconnect();
  return { ...result, memory: [megabytes(peaks.nodeBytes), megabytes(peaks.redisBytes)] };
}

const parts = {
  async history(servers, system) {
    const { accepted } = await settledRate(system, { ...loadsOf(system).batches, transfers: 5_000_000 });
    const size = 'SELECT pg_database_size(current_database())::float8 AS bytes';
    const sizes = await Promise.all([...system.control.databaseUrls.values()].map((url) => queryOnce(url, size)));
    console.log(
      `Stored per transfer, all banks: ${whole(sizes.reduce((sum, [{ bytes }]) => sum + bytes, 0) / accepted)} bytes`,
    );
    await compareWithSmall(servers, { name: 'After 5,000,000 transfers', system });
  },

  async accounts(servers, system) {
    await compareWithSmall(
      servers,
      { name: '1,000,000 accounts, all in use', system, next: randomTransfers({ accounts: 500_000 }) },
      { name: '1,000,000 accounts, 2,000 in use', system },
    );
  },

  async backlog(servers, system) {
    const backlogOf = async (name) => (await system.client.state()).queues.find((queue) => queue.name === name).backlog;
    await system.client.fault({ type: 'stop', node: 'B' });
    const filled = await peaksDuring(servers, system, async () => {
      const { startedMs, accepted } = await drive({ ...loadsOf(system).batches, transfers: 1_000_000 });
      await until(async () => (await backlogOf('Q1')) === 0);
      return { accepted, perSecond: accepted / ((performance.now() - startedMs) / 1000) };
    });
    const drained = await peaksDuring(servers, system, async () => {
      const startedMs = performance.now();
      await system.client.fault({ type: 'start', node: 'B' });
      await system.settled(filled.accepted);
      return { perSecond: filled.accepted / ((performance.now() - startedMs) / 1000) };
    });
    printTable(
      ['Backlog of 1,000,000', 'Applied a second', 'Largest node', 'Redis'],
      [
        ['Bank A, while B is stopped', whole(filled.perSecond), ...filled.memory],
        ['Bank B, draining', whole(drained.perSecond), ...drained.memory],
      ],
    );
  },

  async overload(servers, system) {
    const [rates] = await onNewNetwork(servers, {}, (other) => ratesInTurns(servers, 'batches', [{ system: other }]));
    const usualRate = median(rates);
    // The bodies are made first, or making twice as many would itself take the cores from the banks.
    const offered = Array.from({ length: Math.round((2 * usualRate * 10) / 2_000) }, () =>
      system.http.prepareBatch(randomTransfers(), 2_000),
    );
    await settledRate(system, { ...loadsOf(system).batches, seconds: 2 });
    const { perSecond, turnedAway, memory } = await peaksDuring(servers, system, async () => {
      const startedMs = performance.now();
      const sendOnTime = (send, index) => sleep((index * 10_000) / offered.length).then(send);
      const counts = await Promise.all(offered.map(sendOnTime));
      const accepted = counts.reduce((sum, count) => sum + count);
      await system.settled(accepted);
      const turnedAway = counts.filter((count) => count === 0).length;
      return { turnedAway, perSecond: accepted / ((performance.now() - startedMs) / 1000) };
    });
    printTable(
      [
        'Offered a second, for 10 s',
        'Settled a second',
        'Share of the usual rate',
        'Batches given 503',
        'Largest node',
        'Redis',
      ],
      [
        [
          whole(2 * usualRate),
          whole(perSecond),
          percent(perSecond, usualRate),
          percent(turnedAway, offered.length),
          ...memory,
        ],
      ],
    );
  },
};

await withServers(async (servers) => {
  for (const name of positionals.length > 0 ? positionals : Object.keys(parts)) {
    const options = { accounts: name === 'accounts' ? 500_000 : 1_000, connections: name === 'overload' ? 256 : 64 };
    await onNewNetwork(servers, options, (system) => parts[name](servers, system));
  }
});
