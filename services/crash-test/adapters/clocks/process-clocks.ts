import type { Socket } from 'node:net';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Sandbox } from '../../../../shared/host/sandbox/sandbox.ts';
import { packageRoot } from '../../../../shared/runtime/package-root.ts';
import type { Variables } from '../adapter.ts';
import { proxyServer } from '../proxy.ts';

// A timer in a worker's memory shows in no database, so the tester loads a small file into Node and Python. Each such
// program connects, and sends its process id. It then answers each `Skip` with a list of the milliseconds that are left of
// its long timers. Every message is one line of JSON.

export interface Skip {
  /** The timers that are due within this time fire now. */
  readonly byMs: number;
  /** From now on, the program's date is this far ahead of the real one. */
  readonly dateAheadMs: number;
  /** A timer is long if it was set for more than this. */
  readonly longMs: number;
}

const folder = join(packageRoot, 'dist/services/crash-test/adapters/clocks');
const answerWithinMs = 10_000;

/** The clocks of the programs that one command has started. */
export class ProcessClocks {
  readonly #programs = new Map<Socket, { readonly pid: number; nextLine(): Promise<string | undefined> }>();

  /** The ids of the processes that have connected. */
  get pids(): number[] {
    return [...this.#programs.values()].map(({ pid }) => pid);
  }

  /** Adds the variables that make Node and Python connect. */
  async expose(sandbox: Sandbox, env: Variables): Promise<Variables> {
    return {
      ...env,
      QUEUEBANK_CLOCK_PORT: String(await sandbox.expose(proxyServer((socket) => void this.#accept(socket)))),
      NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(join(folder, 'node.cjs'))}`,
      PYTHONPATH: [folder, env.PYTHONPATH].filter(Boolean).join(delimiter),
    };
  }

  /** Resolves to what is left of each long timer. A program that does not answer is disconnected. */
  async skip(message: Skip): Promise<number[]> {
    const answers = [...this.#programs].map(async ([socket, { nextLine }]): Promise<number[]> => {
      const giveUp = setTimeout(() => socket.destroy(new Error('It does not answer.')), answerWithinMs);
      socket.write(`${JSON.stringify(message)}\n`);
      const line = await nextLine();
      clearTimeout(giveUp);
      if (line === undefined) this.#programs.delete(socket);
      return JSON.parse(line ?? '[]');
    });
    return (await Promise.all(answers)).flat();
  }

  async #accept(socket: Socket): Promise<void> {
    socket.on('close', () => this.#programs.delete(socket));
    const lines = createInterface(socket.on('error', () => {}))
      .on('error', () => {})
      [Symbol.asyncIterator]();
    const nextLine = async (): Promise<string | undefined> => (await lines.next().catch(() => undefined))?.value;
    const pid = await nextLine();
    if (pid && !socket.destroyed) this.#programs.set(socket, { pid: Number(pid), nextLine });
  }
}
