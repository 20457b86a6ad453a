import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { packageRoot } from '../../shared/runtime/package-root.ts';

export const cli = join(packageRoot, 'dist/services/cli/main.js');

/** Outside the repository, so that nothing in it can be found by accident. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'queuebank lab test '));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Starts a program. `output` grows as it prints, and it is stopped when the test ends. */
export function start(command: string, args: string[], cwd?: string, env: NodeJS.ProcessEnv = {}) {
  const child = spawn(command, args, { cwd, env: { ...process.env, FORCE_COLOR: '0', ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
  const stop = () => {
    child.kill();
    return ended;
  };
  onTestFinished(async () => void (await stop()));
  return { output, ended, stop };
}

export function queuebank(cwd: string, ...args: string[]) {
  return start(process.execPath, [cli, ...args], cwd).ended;
}
