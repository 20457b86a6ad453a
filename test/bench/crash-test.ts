import { setTimeout as sleep } from 'node:timers/promises';
import { startServersFor } from '../../dist/services/crash-test/adapters/stores.js';
import { crashTest } from '../../dist/services/crash-test/crash-test.js';
import { checkCrashTest } from '../../dist/services/crash-test/definition/read-definition.js';
import { Commands } from '../../dist/services/crash-test/engine/fixture/commands.js';
import { Fixture } from '../../dist/services/crash-test/engine/fixture/fixture.js';
import { run } from '../../dist/services/crash-test/engine/run/run.js';
import { Baseline } from '../../dist/services/crash-test/engine/search/baseline.js';
import { startReaper } from '../../dist/shared/host/processes/reaper.js';
import { corpusTest, wrongWorkers } from '../crash-test/corpus.ts';
import { median, printTable } from './rig/figures.ts';

// Usage: npm run bench:crash-test -- [verdict] [growth] [random [WORKER...]]

const parts = process.argv.length > 2 ? process.argv.slice(2) : ['verdict', 'growth', 'random'];
const seconds = (ms) => (ms / 1000).toFixed(1);
const payments = (count) =>
  Array.from({ length: count }, (_, index) => ({ id: `p${index}`, number: index + 1, cents: 1 + index }));
const jobsOf = (count) => payments(count).map((data) => ({ queue: 'payments', data, options: { attempts: 5 } }));

async function mustPass(test) {
  const result = await crashTest(test);
  if (!result.ok || !result.complete) throw new Error(`A right worker did not pass: ${JSON.stringify(result)}`);
  return result;
}

if (parts.includes('verdict')) {
  const results = [];
  for (let repeat = 0; repeat < 3; repeat++) results.push(await mustPass(corpusTest('one-transaction')));
  printTable(
    ['Runs', 'Seconds'],
    results.map(({ runs, durationMs }) => [runs, seconds(durationMs)]),
  );
}

if (parts.includes('growth')) {
  const right = corpusTest('one-transaction');
  const long = (STATEMENTS) => ({ ...right, worker: 'node long-transaction.js', env: { STATEMENTS } });
  const cases = {
    '20 statements': long(20),
    '200 statements': long(200),
    '2 jobs': { ...right, jobs: jobsOf(2) },
    '20 jobs': { ...right, jobs: jobsOf(20) },
  };
  const rows = [];
  for (const [name, test] of Object.entries(cases)) {
    const { steps, runs, durationMs } = await mustPass(test);
    rows.push([name, steps, runs, seconds(durationMs), seconds(durationMs / steps), (durationMs / runs).toFixed(0)]);
    console.error(rows.at(-1).join(' '));
  }
  printTable(['Worker', 'Steps', 'Runs', 'Seconds', 'Seconds a step', 'ms a run'], rows);
}

const maxKills = 20;
const backlog = 10;

/**
 * The same servers, restarts and verdict, but the only fault is a SIGKILL at a random moment while the worker has a
 * backlog. It is spared the repeat with which the tester confirms a failure.
 */
async function killAtRandom({ jobs, requests, ...rest }) {
  const startMs = performance.now();
  const work = jobs
    ? { jobs: jobsOf(backlog) }
    : requests && { requests: payments(backlog).map((body) => ({ path: '/', body })) };
  const test = checkCrashTest({ ...rest, ...work });
  const commands = new Commands(test.folder, await startReaper());
  const servers = await startServersFor(test, 4);
  const fixture = new Fixture({ test, servers, commands, unprivileged: false, signal: new AbortController().signal });
  try {
    await fixture.prepare();
    const play = (plan) => run(fixture, plan);
    const baseline = await Baseline.after(
      await Baseline.firstRun(fixture, play, (noProgressMs) => noProgressMs < 2_000),
      fixture,
      play,
    );
    const items = [...test.work.keys()];
    const plan = { points: [], batches: [items], profile: baseline.profile, judge: baseline.judge, quick: true };
    const effects = (await play(plan)).steps.filter((step) => step.item >= 0 && baseline.profile.isStep(step));
    const busyMs = effects.at(-1).atMs - effects[0].atMs;

    let kills = 0;
    let found = false;
    async function lane() {
      while (!found && kills < maxKills) {
        kills++;
        let worker = null;
        const start = (...launch) => {
          const group = commands.start(...launch);
          worker ??= group;
          return group;
        };
        // Handing out the work starts the clock.
        function* batch() {
          void sleep(Math.random() * busyMs).then(() => worker.kill());
          yield* items;
        }
        const seenAs = { ...fixture, commands: { start }, withRunData: (use) => fixture.withRunData(use) };
        const { mismatch, unfinished } = await run(seenAs, { ...plan, batches: [batch()] });
        found ||= Boolean(mismatch ?? unfinished);
      }
    }
    await Promise.all([lane(), lane()]);
    return { found, kills, durationMs: performance.now() - startMs };
  } finally {
    await Promise.all([fixture.close(), servers.close()]);
  }
}

if (parts.includes('random')) {
  const rows = [];
  const named = wrongWorkers.filter(({ name }) => parts.includes(name));
  for (const { name, test } of named.length > 0 ? named : wrongWorkers) {
    const [ours, random] = [await crashTest(test), await killAtRandom(test)];
    rows.push({ name, ours, random });
    console.error(
      name,
      !ours.ok,
      ours.runs,
      seconds(ours.durationMs),
      random.found,
      random.kills,
      seconds(random.durationMs),
    );
  }
  const both = rows.filter(({ ours, random }) => !ours.ok && random.found);
  const medianOf = (pick) => median(both.map(pick));
  printTable(
    ['Way', `Found, of ${rows.length}`, 'Median faults, where both find it', 'Median seconds'],
    [
      [
        'Every step',
        rows.filter(({ ours }) => !ours.ok).length,
        medianOf(({ ours }) => Object.values(ours.tried).reduce((a, b) => a + b)),
        seconds(medianOf(({ ours }) => ours.durationMs)),
      ],
      [
        `Up to ${maxKills} random kills`,
        rows.filter(({ random }) => random.found).length,
        medianOf(({ random }) => random.kills),
        seconds(medianOf(({ random }) => random.durationMs)),
      ],
    ],
  );
  console.log(
    `Missed by random kills: ${rows
      .filter(({ random }) => !random.found)
      .map(({ name }) => name)
      .join(', ')}`,
  );
}
