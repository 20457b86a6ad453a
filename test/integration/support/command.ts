import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { packageRoot } from '../../../shared/runtime/package-root.ts';

export const brokenHandlers = join(import.meta.dirname, 'forgetful-receiver.js');

/** Starts the built command. `ended` resolves whatever its exit status. */
export function startCommand(args: string[], env: NodeJS.ProcessEnv = {}) {
  const main = join(packageRoot, 'dist/services/cli/main.js');
  const options = { env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: '1', ...env } };
  let child!: ReturnType<typeof execFile>;
  const ended = new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
    child = execFile(process.execPath, [main, ...args], options, (_error, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
  });
  return { child, ended };
}

export const queuebank = (...args: string[]) => startCommand(args).ended;
