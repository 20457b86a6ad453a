import type { ChildProcess } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../model/errors.ts';
import type { Logger } from '../../runtime/logger.ts';
import { endChild } from '../processes/child.ts';
import { freePort } from '../processes/free-port.ts';
import { startReaper } from '../processes/reaper.ts';

/** How to run one kind of server. */
export interface ServerProgram {
  readonly name: string;
  readonly url: string;
  readonly logFile: string;
  /** Starts the server, with its standard output and error piped. */
  spawn(): ChildProcess;
  /** The line that the server logs once it accepts connections. */
  readonly readyLine: RegExp;
  /** What the server logs if it cannot start because processes of an earlier run still use its data. */
  readonly busyLine?: RegExp;
  readonly stopSignal: NodeJS.Signals;
  /** The signal that ends the server and its children at once. */
  readonly abortSignal: NodeJS.Signals;
}

const portInUseLine = /Address already in use|EADDRINUSE/;
const busyWaitLimitMs = 15_000;
const retryAfterMs = 100;
const longestBackoffMs = 5_000;
const shutdownGraceMs = 1_500;

/** A PostgreSQL, PGlite or Redis server that we run for one network. It restarts on the same port if it dies. */
export class PrivateServer {
  /** Where to log that the server has died, and that it is back. */
  log: Logger | undefined;
  #program: ServerProgram;
  /** Until the server has started once, nobody knows its port, so it can move to another. */
  #programAt: ((port: number) => ServerProgram) | undefined;
  #child: ChildProcess | undefined;
  #started: Promise<void> | undefined;
  #wanted = false;

  private constructor(program: ServerProgram) {
    this.#program = program;
  }

  /** Starts a new server on a free port. If somebody else takes that port first, it tries another. */
  static async startOnFreePort(programAt: (port: number) => ServerProgram): Promise<PrivateServer> {
    const server = new PrivateServer(programAt(await freePort()));
    server.#programAt = programAt;
    await server.start();
    server.#programAt = undefined;
    return server;
  }

  /** The connection URL, including the password. */
  get url(): string {
    return this.#program.url;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Starts the server if it is not running, and resolves once it accepts connections. */
  start(): Promise<void> {
    this.#wanted = true;
    this.#started ??= this.#startWhenFree().catch((error) => {
      this.#started = undefined;
      throw error;
    });
    return this.#started;
  }

  /** Kills the server with SIGKILL. It stays down until `start` is called. */
  crash(): Promise<void> {
    return this.#end('SIGKILL');
  }

  async restart(): Promise<void> {
    await this.crash();
    await this.start();
  }

  /** A clean shutdown, cut short if it takes too long. */
  async close(): Promise<void> {
    const abort = setTimeout(() => this.#child?.kill(this.#program.abortSignal), shutdownGraceMs);
    await this.#end(this.#program.stopSignal);
    clearTimeout(abort);
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    this.#wanted = false;
    if (this.#child) await endChild(this.#child, signal, shutdownGraceMs + 500);
    await this.#started?.catch(() => {});
    this.#started = undefined;
  }

  async #startWhenFree(): Promise<void> {
    const { name, busyLine, logFile } = this.#program;
    const deadlineMs = performance.now() + busyWaitLimitMs;
    for (;;) {
      const lastOutput = await this.#attempt();
      if (!lastOutput) return;
      const isPortInUse = lastOutput.some((line) => portInUseLine.test(line));
      const busy = isPortInUse || lastOutput.some((line) => busyLine?.test(line));
      if (!busy || performance.now() > deadlineMs) {
        const cause = lastOutput.find((line) => /FATAL|PANIC/.test(line)) ?? lastOutput.at(-1) ?? 'it said nothing';
        throw new UsageError(`${name} did not start: ${cause.trim()} (see ${logFile})`);
      }
      if (isPortInUse && this.#programAt) this.#program = this.#programAt(await freePort());
      await sleep(retryAfterMs);
    }
  }

  /** Resolves with nothing once the server is ready, or with its output if it ends before that. */
  async #attempt(): Promise<string[] | undefined> {
    const reap = await startReaper();
    if (!this.#wanted) return ['it was stopped'];
    const child = this.#program.spawn();
    this.#child = child;
    reap(child, this.#program.abortSignal);
    const log = createWriteStream(this.#program.logFile, { flags: 'a' }).on('error', () => {});

    return new Promise((resolve) => {
      let output: string[] | undefined = [];
      for (const input of [child.stdout, child.stderr] as Readable[]) {
        createInterface({ input }).on('line', (line) => {
          log.write(`${line}\n`);
          if (!output) return;
          output.push(line);
          if (!this.#program.readyLine.test(line)) return;
          output = undefined;
          child.once('exit', () => this.#comeBack());
          resolve(undefined);
        });
      }
      child.once('error', (error) => output?.push(error.message));
      child.once('close', () => {
        log.end();
        resolve(output);
      });
    });
  }

  /** Restarts a server that died. It keeps trying, because the cause, such as a full disk, may last a long time. */
  async #comeBack(): Promise<void> {
    if (!this.#wanted) return;
    const { name, logFile } = this.#program;
    this.#started = undefined;
    this.log?.warn({ server: name, see: logFile }, 'a server died');
    for (let waitMs = retryAfterMs; this.#wanted; waitMs = Math.min(2 * waitMs, longestBackoffMs)) {
      try {
        await this.start();
        return this.log?.info({ server: name }, 'a server is back');
      } catch (error) {
        if (waitMs === retryAfterMs) this.log?.warn({ cause: (error as Error).message }, 'a server stays down');
        await sleep(waitMs, undefined, { ref: false });
      }
    }
  }
}
