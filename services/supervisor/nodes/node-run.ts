import type { ChildProcess } from 'node:child_process';
import type { NodeFaults, NodeMessage, NodeSettings, SupervisorMessage } from '../../../shared/control/node-process.ts';
import { endChild } from '../../../shared/host/processes/child.ts';
import type { BlankProcess } from './node-processes.ts';

const shutdownGraceMs = 2_000;

/** Windows can kill a process, but not stop and continue one. */
function hasSignals(): boolean {
  return process.platform !== 'win32';
}

/** One run of a node's process: from the order to start until the process has ended. */
export class NodeRun {
  /** Resolves when the process is gone and its last message has been heard. */
  readonly ended: Promise<void>;
  readonly #child: ChildProcess;
  readonly #loaded: Promise<void>;
  readonly #awaitingFaults: (() => void)[] = [];
  #readyAtMs: number | undefined;
  #paused = false;
  #killedOnPurpose = false;

  constructor(blank: BlankProcess, settings: NodeSettings, faults: NodeFaults, hear: (message: NodeMessage) => void) {
    this.#child = blank.child;
    this.#loaded = blank.loaded;
    this.ended = new Promise((resolve) => this.#child.once('close', () => resolve()));
    this.#child.once('close', () => this.#stopAwaitingFaults());
    this.#child.on('message', (message: NodeMessage) => {
      if (message.type === 'ready') this.#readyAtMs = performance.now();
      if (message.type === 'crashing') this.#killedOnPurpose = true;
      if (message.type === 'faults-set') this.#awaitingFaults.shift()?.();
      hear(message);
    });
    this.send({ type: 'run', settings, faults });
  }

  get pid(): number | null {
    return this.#child.pid ?? null;
  }

  get state(): 'starting' | 'running' | 'paused' {
    if (this.#paused) return 'paused';
    return this.#readyAtMs === undefined || this.#killedOnPurpose ? 'starting' : 'running';
  }

  get ending(): { status: number | null; signal: string | null } {
    return { status: this.#child.exitCode, signal: this.#child.signalCode };
  }

  /** Whether the process failed before or within `ms` of being ready. A SIGKILL is taken for a test, not a failure. */
  failedWithin(ms: number): boolean {
    if (this.#killedOnPurpose) return false;
    if (this.#readyAtMs === undefined) return true;
    return this.#child.signalCode !== 'SIGKILL' && performance.now() - this.#readyAtMs < ms;
  }

  send(message: SupervisorMessage): void {
    // A send fails only if the process has died, and the next one is told everything afresh.
    void this.#loaded.then(() => this.#child.send(message, () => {}));
  }

  /**
   * Sends the faults to the node, and waits for its confirmation if it is running. A paused node reads them first when
   * it resumes.
   */
  async setFaults(faults: NodeFaults): Promise<void> {
    const confirmed = new Promise<void>((resolve) => this.#awaitingFaults.push(resolve));
    this.send({ type: 'set-faults', faults });
    if (this.state === 'running') await confirmed;
  }

  pause(): void {
    if (this.#paused) return;
    if (hasSignals()) this.#child.kill('SIGSTOP');
    else this.send({ type: 'freeze' });
    this.#paused = true;
    this.#stopAwaitingFaults();
  }

  resume(): void {
    if (!this.#paused) return;
    if (hasSignals()) this.#child.kill('SIGCONT');
    else this.#child.stdin?.write('\n');
    this.#paused = false;
  }

  async kill(): Promise<void> {
    this.#killedOnPurpose = true;
    this.#child.kill('SIGKILL');
    await this.ended;
  }

  async shutDown(): Promise<void> {
    await endChild(this.#child, this.state === 'running' ? 'SIGTERM' : 'SIGKILL', shutdownGraceMs);
    await this.ended;
  }

  #stopAwaitingFaults(): void {
    // The callbacks stay in the list, because the node will still confirm each order once it resumes.
    for (const resolve of this.#awaitingFaults) resolve();
  }
}
