import type { ChildProcess } from 'node:child_process';
import type { NodeMessage } from '../../../shared/control/node-process.ts';
import { endChild, forkProgram, type Output } from '../../../shared/host/processes/child.ts';
import type { Reap } from '../../../shared/host/processes/reaper.ts';

export const nodeFlags = [
  // A large transaction's objects live until it commits. A big young generation saves the collector copying them.
  '--max-semi-space-size=64',
  // Limit the heap's growth, because by default V8 lets garbage reach several times the memory in use.
  '--heap-growing-percent=150',
];

/** A process of the node program that has not been told yet which node it is. */
export interface BlankProcess {
  readonly child: ChildProcess;
  readonly loaded: Promise<void>;
}

/**
 * Keeps spare node processes that have already loaded their code, since loading takes most of the time that a start
 * needs.
 */
export class NodeProcesses {
  readonly #output: Output;
  readonly #reap: Reap | undefined;
  readonly #spares = new Set<BlankProcess>();
  #closed = false;

  /** `reap` has the children killed if this process dies. A container needs none, as its processes end with it. */
  constructor(output: Output, reap?: Reap) {
    this.#output = output;
    this.#reap = reap;
  }

  /** Starts spare processes until there are `count` of them. */
  prepare(count: number): void {
    while (!this.#closed && this.#spares.size < count) this.#spares.add(this.#fork());
  }

  take(): BlankProcess {
    const [blank = this.#fork()] = this.#spares;
    this.#spares.delete(blank);
    return blank;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#spares].map(({ child }) => endChild(child, 'SIGKILL')));
  }

  #fork(): BlankProcess {
    const child = forkProgram('services/bank/main.js', this.#output, nodeFlags);
    this.#reap?.(child, 'SIGKILL');
    const loaded = new Promise<void>((resolve) => {
      child.on('message', (message: NodeMessage) => message.type === 'loaded' && resolve());
    });
    const blank = { child, loaded };
    // Errors are ignored here, because a failed start also emits `close`, and `NodeKeeper` acts on that.
    child.on('error', () => {}).stdin?.on('error', () => {});
    child.once('exit', () => this.#spares.delete(blank));
    return blank;
  }
}
