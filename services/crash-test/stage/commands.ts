import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import { UsageError } from '../../../shared/model/errors.ts';
import { apartFromTerminal, hasEnded } from '../../supervisor/processes/child.ts';
import {
  isRunnable,
  killMarked,
  markVariable,
  sendSignal,
  threadsOf,
} from '../../supervisor/processes/process-table.ts';
import type { Reap } from '../../supervisor/processes/reaper.ts';
import type { Sandbox, Sandboxes } from '../../supervisor/sandbox/sandbox.ts';

/** How one of the test's commands is started. */
export interface Launch {
  /** A worker's name, or `send`, `setup` or `afterKill`. */
  readonly name: string;
  readonly file: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
}

export type Wrap = (launch: Launch) => Launch;

/** A refusal that quotes a command. */
export class CommandRefusal extends UsageError {
  /** The last lines that it printed. */
  readonly output: readonly string[];
  readonly reason: string;

  constructor(reason: string, output: readonly string[]) {
    super([reason, ...output.map((line) => `  | ${line}`)].join('\n'));
    this.reason = reason;
    this.output = output;
  }
}

/** A worker did not come to listen or to connect in time, which a busy machine can also cause. */
export class StartTimeout extends CommandRefusal {}

const keptCharacters = 6_000;
const keptLines = 25;

/** Starts the commands of one test, each in a sandbox, and sees to it that none of their processes outlives it. */
export class Commands {
  readonly sandboxes: Sandboxes;
  readonly #folder: string;
  readonly #reap: Reap;
  readonly #wrap: Wrap;
  readonly #mark = randomUUID();

  constructor(folder: string, reap: Reap, sandboxes: Sandboxes, wrap: Wrap = (launch) => launch) {
    this.sandboxes = sandboxes;
    this.#folder = folder;
    this.#reap = reap;
    this.#wrap = wrap;
  }

  /** The sandbox is released when the command ends. */
  start(name: string, command: string, variables: Record<string, string>, sandbox: Sandbox): ProcessGroup {
    const { cwd, env, ...wrapped } = this.#wrap({
      name,
      file: '/bin/sh',
      args: ['-c', command],
      cwd: this.#folder,
      env: variables,
    });
    const [file, ...args] = sandbox.enter([wrapped.file, ...wrapped.args], cwd);
    // Input stays open, because some programs take its end as the sign to stop.
    const child = spawn(file, args, { ...apartFromTerminal, cwd, env: { ...env, [markVariable]: this.#mark } });
    this.#reap(child, 'SIGKILL', this.#mark);
    const group = new ProcessGroup(child);
    void group.ended.then(() => sandbox.release());
    return group;
  }

  /** Runs a command that must succeed. */
  async run(
    name: string,
    command: string,
    variablesIn: (sandbox: Sandbox) => Promise<Record<string, string>>,
    signal: AbortSignal,
  ): Promise<void> {
    const sandbox = await this.sandboxes.open();
    const variables = await variablesIn(sandbox);
    const group = this.start(name, command, variables, sandbox);
    const stop = (): void => void group.kill();
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    await group.ended;
    signal.removeEventListener('abort', stop);
    if (group.succeeded) return;
    throw new CommandRefusal(
      `The ${name} command ${signal.aborted ? 'did not end in time' : group.fate}.`,
      group.lastWords(),
    );
  }

  close(): void {
    killMarked(this.#mark);
  }
}

/** A command's process, and all that it has started. */
export class ProcessGroup {
  /** Resolves once it has gone and its output has been read. */
  readonly ended: Promise<void>;
  readonly #child: ChildProcess;
  #output = '';
  #failedToStart = false;

  constructor(child: ChildProcess) {
    this.#child = child;
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', (chunk: Buffer) => {
        this.#output = (this.#output + chunk.subarray(-keptCharacters).toString()).slice(-keptCharacters);
        if (chunk.length < 32_768) return;
        // A flood is read slowly, so that it cannot starve the proxies.
        stream.pause();
        setTimeout(() => stream.resume(), 2);
      });
    }
    this.ended = new Promise((resolve) => {
      child.once('error', (error) => {
        this.#output += error.message;
        this.#failedToStart = true;
        resolve();
      });
      child.once('close', resolve);
      child.once('exit', () => {
        if (child.pid) sendSignal(-child.pid, 'SIGKILL');
        // A daemon may hold the pipes open.
        setTimeout(() => {
          for (const stream of child.stdio) stream?.destroy();
        }, 200).unref();
      });
    });
  }

  get running(): boolean {
    return !this.#failedToStart && !hasEnded(this.#child);
  }

  get succeeded(): boolean {
    return this.#child.exitCode === 0;
  }

  get fate(): string {
    const { exitCode, signalCode } = this.#child;
    if (this.#failedToStart) return 'could not be started';
    return signalCode ? `was ended by ${signalCode}` : `exited with status ${exitCode}`;
  }

  /** On a loaded machine, silence does not mean that it is done. */
  get busy(): boolean {
    return this.#threads().some(isRunnable);
  }

  async kill(): Promise<void> {
    if (this.running && this.#child.pid) {
      const pids = new Set(this.#threads().map((thread) => Number.parseInt(thread, 10)));
      for (const pid of [-this.#child.pid, ...pids]) sendSignal(pid, 'SIGKILL');
    }
    await this.ended;
  }

  lastWords(): string[] {
    const lines = stripVTControlCharacters(this.#output).split(/\r?\n/);
    return lines
      .filter((line, index) => line.trim() !== '' && line !== lines[index - 1])
      .slice(-keptLines)
      .map((line) => line.slice(0, 300).replaceAll('\t', '  '));
  }

  #threads(): string[] {
    return this.running && this.#child.pid ? threadsOf(this.#child.pid) : [];
  }
}
