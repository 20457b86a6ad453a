// Start-up time, memory and idle CPU of `queuebank up` with the default network. Linux only: it reads /proc.
// Usage: npm run bench:footprint [-- --servers]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../../shared/client/client.ts';
import { packageRoot } from '../../shared/runtime/package-root.ts';

const calmDownMs = 15_000;
const idleMs = 20_000;
const msPerTick = 10;
const kills = 9;

function statOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  } catch {
    return [];
  }
}

function family(root: number): number[] {
  const parents = readdirSync('/proc').map((name) => [Number(name), Number(statOf(Number(name))[1])] as const);
  const descend = (pid: number): number[] => [
    pid,
    ...parents.filter(([, parent]) => parent === pid).flatMap(([child]) => descend(child)),
  ];
  return descend(root);
}

function sum(root: number, measure: (pid: number) => number): number {
  return family(root).reduce((total, pid) => total + measure(pid), 0);
}

/** Its own time, and that of its children that have ended. */
function cpuMs(pid: number): number {
  return statOf(pid)
    .slice(11, 15)
    .reduce((total, ticks) => total + Number(ticks) * msPerTick, 0);
}

function megabytes(pid: number, field: 'Rss' | 'Pss'): number {
  return Number(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8').match(`${field}: +(\\d+)`)?.[1] ?? 0) / 1024;
}

async function run(
  label: string,
  data: string,
  measure?: (pid: number, client: Client) => Promise<void>,
): Promise<void> {
  const startedAt = performance.now();
  const command = [join(packageRoot, 'dist/services/cli/main.js'), 'up', '--port=0', `--data=${data}`];
  const child = spawn(process.execPath, [...command, ...process.argv.slice(2)], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const pid = child.pid as number;
  let url: string | undefined;
  for await (const line of createInterface({ input: child.stdout })) {
    url = line.match(/http:\S+/)?.[0];
    if (url) break;
  }
  if (!url) throw new Error('queuebank up ended before it was ready');
  console.log(`${label}: ready in ${Math.round(performance.now() - startedAt)} ms, after ${sum(pid, cpuMs)} ms of CPU`);
  try {
    await measure?.(pid, new Client({ url }));
  } finally {
    const stoppedAt = performance.now();
    child.kill('SIGINT');
    await once(child, 'exit');
    console.log(`  shutdown: ${Math.round(performance.now() - stoppedAt)} ms`);
  }
}

async function measureRunning(pid: number, client: Client): Promise<void> {
  const { id } = await client.transfer({ from: 'A1', to: 'A2', amount: 10 });
  await client.getTransfer(id, { waitSeconds: 60 });
  await sleep(calmDownMs);
  const before = sum(pid, cpuMs);
  await sleep(idleMs);
  console.log(`  idle: ${((100 * (sum(pid, cpuMs) - before)) / idleMs).toFixed(1)}% of a core`);
  const [rss, pss] = (['Rss', 'Pss'] as const).map((field) => Math.round(sum(pid, (each) => megabytes(each, field))));
  console.log(
    `  memory of ${family(pid).length} processes: ${rss} MB resident, ${pss} MB with shared pages counted once`,
  );

  const restartsMs: number[] = [];
  for (let kill = 0; kill < kills; kill++) {
    const killedAt = performance.now();
    await client.fault({ type: 'kill', node: 'A' });
    await client.fault({ type: 'start', node: 'A' });
    restartsMs.push(Math.round(performance.now() - killedAt));
    // Time for the next spare process to load.
    await sleep(1_500);
  }
  console.log(`  SIGKILL to ready, median of ${kills}: ${restartsMs.sort((a, b) => a - b)[kills >> 1]} ms`);
}

const data = mkdtempSync(join(tmpdir(), 'queuebank-bench-'));
try {
  rmSync(join(packageRoot, 'node_modules/.cache/queuebank'), { recursive: true, force: true });
  await run('first start after installing', join(data, 'first'));
  await run('new data', join(data, 'second'));
  await run('stored data', join(data, 'second'), measureRunning);
} finally {
  rmSync(data, { recursive: true, force: true });
}
