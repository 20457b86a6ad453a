import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { crashTest, startServers } from '../../dist/services/test-kit/index.js';
import { corpusTest, wrongWorkers } from '../crash-test/corpus.ts';
import { median, printTable } from './rig/figures.ts';

// Usage: npm run bench:crash-test -- [verdict] [wrong] [growth]

const parts = process.argv.length > 2 ? process.argv.slice(2) : ['verdict', 'wrong', 'growth'];
const seconds = (ms) => (ms / 1000).toFixed(1);
const jobsOf = (count) =>
  Array.from({ length: count }, (_, index) => ({
    queue: 'payments',
    data: { id: `p${index}`, number: index + 1, cents: 1 + index },
    options: { attempts: 5 },
  }));

async function mustPass(test, options = {}) {
  const result = await crashTest(test, options);
  if (!result.ok) throw new Error(`A right worker did not pass: ${JSON.stringify(result)}`);
  return result;
}

/** With no tester: how long a worker takes to start and take a job, and how long BullMQ leaves that job after a kill. */
async function timeWithoutTester() {
  const servers = await startServers('servers');
  const connection = new Redis(servers.redis.url);
  const queue = new Queue('q', { connection });
  const program = `import 'pg'; import { Worker } from 'bullmq';
    new Worker('q', () => new Promise(() => console.log('taken')), { connection: { url: process.argv[1] } })`;
  async function untilTaken() {
    const startMs = performance.now();
    const worker = spawn(process.execPath, ['--input-type=module', '-e', program, servers.redis.url]);
    await once(worker.stdout, 'data');
    worker.kill('SIGKILL');
    return performance.now() - startMs;
  }
  const startsMs = [];
  for (let repeat = 0; repeat < 5; repeat++) {
    await connection.flushall();
    await queue.add('job', {});
    startsMs.push(await untilTaken());
  }
  const killMs = await untilTaken();
  await queue.close();
  connection.disconnect();
  await servers.dispose();
  return { startMs: median(startsMs), killMs };
}

if (parts.includes('verdict')) {
  const { startMs, killMs } = await timeWithoutTester();
  const rows = [];
  for (let repeat = 0; repeat < 3; repeat++) {
    let starts = 0;
    const wrap = (launch) => {
      starts++;
      return launch;
    };
    const { runs, durationMs } = await mustPass('examples/transfer/bank.yaml', { wrap });
    const shareOfStarts = (starts * startMs) / (availableParallelism() * durationMs);
    rows.push([runs, seconds(durationMs), starts, `${Math.round(100 * shareOfStarts)}%`]);
  }
  printTable(['Runs', 'Seconds', 'Starts of the worker', 'Their share of all the cores'], rows);
  console.log(
    `One start takes ${Math.round(startMs)} ms. One kill under BullMQ's own lock takes ${seconds(killMs)} s.`,
  );
}

if (parts.includes('wrong')) {
  const results = [];
  for (const { name, test } of wrongWorkers) {
    const { verdict, durationMs } = await crashTest(test);
    if (verdict !== 'failed') throw new Error(`${name} did not fail.`);
    results.push(durationMs);
    console.error(name, seconds(durationMs));
  }
  printTable(
    ['Wrong workers', 'Median seconds', 'Longest'],
    [[results.length, seconds(median(results)), seconds(Math.max(...results))]],
  );
}

if (parts.includes('growth')) {
  const right = corpusTest('one-transaction');
  const long = (STATEMENTS) => ({ ...right, worker: 'node long-transaction.js', env: { STATEMENTS } });
  const cases = {
    '5 statements': long(5),
    '20 statements': long(20),
    '2 jobs': { ...right, jobs: jobsOf(2) },
    '8 jobs': { ...right, jobs: jobsOf(8) },
  };
  const rows = [];
  for (const [name, test] of Object.entries(cases)) {
    const { steps, runs, durationMs } = await mustPass(test);
    rows.push([name, steps, runs, seconds(durationMs), seconds(durationMs / steps), (durationMs / runs).toFixed(0)]);
    console.error(rows.at(-1).join(' '));
  }
  printTable(['Worker', 'Steps', 'Runs', 'Seconds', 'Seconds a step', 'ms a run'], rows);
}
