import { type ChildProcess, execFileSync, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageRoot } from '../../shared/runtime/package-root.ts';

export const cli = join(packageRoot, 'dist/services/cli/main.js');

/** For `expect.poll`: a loaded machine must not fail a test. */
export const patiently = { timeout: 120_000, interval: 50 };

/** Its name has a space, and only its owner may enter it: both have tripped up child processes. */
export function temporaryFolder(): { path: string; remove(): void } {
  const path = mkdtempSync(join(tmpdir(), 'queuebank test '));
  return { path, remove: () => rmSync(path, { recursive: true, force: true, maxRetries: 20 }) };
}

/** A running program whose output is kept. */
export class Program {
  readonly child: ChildProcess;
  readonly status: Promise<number | null>;
  output = '';
  #ended = false;

  constructor(command: string, args: string[], options: SpawnOptions = {}) {
    this.child = spawn(command, args, options);
    for (const stream of [this.child.stdout, this.child.stderr]) stream?.on('data', (text) => (this.output += text));
    this.status = once(this.child, 'close').then(([status]) => {
      this.#ended = true;
      return status;
    });
  }

  async printed(pattern: RegExp): Promise<string> {
    while (!pattern.test(this.output)) {
      if (this.#ended) throw new Error(`It ended without printing ${pattern}:\n${this.output}`);
      await sleep(patiently.interval);
    }
    return this.output.match(pattern)?.at(-1) ?? '';
  }

  consoleUrl(): Promise<string> {
    return this.printed(/console is at (http:\S+)/);
  }

  stop(signal: NodeJS.Signals = 'SIGINT'): Promise<number | null> {
    this.child.kill(signal);
    return this.status;
  }
}

/** Every process that has not ended, with its parent. */
function processTable(): Map<number, number> {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  const rows = lines.map((line) => line.trim().split(/\s+/)).filter(([, , state]) => !state?.startsWith('Z'));
  return new Map(rows.map(([pid, parent]) => [Number(pid), Number(parent)]));
}

export function descendantsOf(pid: number | undefined, table = processTable()): number[] {
  return [...table]
    .filter(([, parent]) => parent === pid)
    .flatMap(([child]) => [child, ...descendantsOf(child, table)]);
}

export function stillRunning(pids: readonly number[]): number[] {
  const table = processTable();
  return pids.filter((pid) => table.has(pid));
}

export function isInstalled(command: string, ...args: string[]): boolean {
  try {
    execFileSync(command, args, { stdio: 'ignore' });
    return true;
  } catch {
    return false;
  }
}

/** One named part of a script that checks something. */
export async function step<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result> {
  const startedAt = performance.now();
  const result = await work();
  console.log(`ok  ${name} (${Math.round((performance.now() - startedAt) / 1000)} s)`);
  return result;
}
