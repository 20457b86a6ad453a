import type { NodeProcess } from '../../../shared/control/network-control.ts';
import type { NodeMessage, NodeSettings } from '../../../shared/control/node-process.ts';
import { type NodeFaults, noFaults } from '../../../shared/control/node-process.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import type { NodeEvent, Timed } from '../../../shared/report/events.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import { type Keeper, type KeeperFault, withFault } from './keeper.ts';
import type { NodeProcesses } from './node-processes.ts';
import { NodeRun } from './node-run.ts';

/** A node that fails sooner than this after starting is in a crash loop. */
const steadyAfterMs = 10_000;
const firstBackoffMs = 100;
const longestBackoffMs = 5_000;

/** Why a node did not become ready. */
type Obstacle = { readonly reason: string; readonly lasting: boolean } | undefined;

/** Keeps one node running: restarts it on the same port, with the same faults, whenever it dies. */
export class NodeKeeper implements Keeper {
  readonly #processes: NodeProcesses;
  readonly #log: Logger;
  readonly #listeners = new Set<(event: Timed<NodeEvent>) => void>();
  readonly #awaitingStart: ((obstacle: Obstacle) => void)[] = [];
  #settings: NodeSettings;
  #faults: NodeFaults = noFaults;
  #run: NodeRun | undefined;
  #backoff: NodeJS.Timeout | undefined;
  #wanted = false;
  #closed = false;
  #runs = 0;
  #failuresInARow = 0;

  constructor(settings: NodeSettings, processes: NodeProcesses, log: Logger) {
    this.#log = log.child({ node: settings.id });
    this.#settings = settings;
    this.#processes = processes;
  }

  /** Starts the node, and waits for its database as long as that takes. Throws a `UsageError` if that cannot help. */
  async open(onWaiting?: (line: string) => void): Promise<void> {
    for (let obstacle = await this.#start(); obstacle; obstacle = await this.#start()) {
      if (obstacle.lasting) throw this.#cannotStart(obstacle.reason);
      onWaiting?.(`${this.#settings.id}: ${obstacle.reason}`);
    }
  }

  async describe(): Promise<NodeProcess> {
    const { id, host, port } = this.#settings;
    const state = this.#run?.state ?? (this.#wanted ? 'starting' : 'stopped');
    return {
      id,
      up: state === 'running',
      state,
      pid: this.#run?.pid ?? null,
      url: `http://${host}:${port}`,
      restarts: Math.max(0, this.#runs - 1),
      faults: this.#faults,
    };
  }

  async inject(fault: KeeperFault): Promise<void> {
    const idle = fault.type === 'disarm' && this.#faults.crashAt.length === 0;
    if (!idle && fault.type !== 'pace' && fault.type !== 'let-through')
      this.#log.info({ fault }, 'a fault was ordered');
    switch (fault.type) {
      case 'kill':
        return this.#run?.kill();
      case 'stop':
        this.#stayDown();
        return this.#run?.kill();
      case 'start': {
        const obstacle = await this.#start();
        if (obstacle?.lasting) throw this.#cannotStart(obstacle.reason);
        return;
      }
      case 'pause':
        return this.#run?.pause();
      case 'resume':
        return this.#run?.resume();
      case 'let-through':
        return this.#run?.send(fault);
      default:
        this.#faults = withFault(this.#faults, fault);
        return this.#run?.setFaults(this.#faults);
    }
  }

  watch(listener: (event: Timed<NodeEvent>) => void): () => void {
    this.#listeners.add(listener);
    this.#tellIfWatched();
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) void this.inject({ type: 'pace', pace: 'normal' });
      this.#tellIfWatched();
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#stayDown();
    await this.#run?.shutDown();
  }

  async #start(): Promise<Obstacle> {
    if (this.#closed) return { reason: 'the network has been shut down', lasting: true };
    this.#wanted = true;
    this.#run?.resume();
    if (this.#run?.state === 'running') return undefined;
    if (!this.#run) this.#beginRun();
    return new Promise((resolve) => this.#awaitingStart.push(resolve));
  }

  #stayDown(): void {
    this.#wanted = false;
    clearTimeout(this.#backoff);
    this.#finishStart({ reason: 'it was stopped', lasting: false });
  }

  #beginRun(): void {
    clearTimeout(this.#backoff);
    const run = new NodeRun(this.#processes.take(), this.#settings, this.#faults, (message) => this.#hear(message));
    this.#run = run;
    this.#runs += 1;
    this.#tellIfWatched();
    void run.ended.then(() => this.#afterRun(run));
  }

  #afterRun(run: NodeRun): void {
    this.#run = undefined;
    if (this.#closed) return;
    this.#log.warn({ ...run.ending, restarting: this.#wanted }, 'a node died');
    this.#failuresInARow = run.failedWithin(steadyAfterMs) ? this.#failuresInARow + 1 : 0;
    if (this.#wanted && this.#failuresInARow <= 1) this.#beginRun();
    else if (this.#wanted) {
      this.#finishStart({ reason: 'its process keeps failing, and its log says why', lasting: true });
      const delayMs = Math.min(firstBackoffMs * 2 ** (this.#failuresInARow - 2), longestBackoffMs);
      this.#backoff = setTimeout(() => this.#beginRun(), delayMs);
    }
    this.#emit({ node: this.#settings.id, type: 'died' });
  }

  #hear(message: NodeMessage): void {
    switch (message.type) {
      case 'ready':
        this.#settings = { ...this.#settings, port: message.port };
        this.#log.info({ port: message.port, restarts: this.#runs - 1 }, 'a node is ready');
        this.#finishStart(undefined);
        this.#emit({ node: this.#settings.id, type: 'ready' });
        // The next spare process is started only now, so that it does not compete with this node for a core.
        return this.#processes.prepare(1);
      case 'waiting':
        return this.#finishStart({ reason: message.reason, lasting: false });
      case 'refused':
        this.#wanted = false;
        this.#log.warn({ cause: message.reason }, 'a node cannot start');
        return this.#finishStart({ reason: message.reason, lasting: true });
      case 'crashing':
        this.#log.info({ point: message.point }, 'a node reached its crash point');
        this.#faults = { ...this.#faults, crashAt: this.#faults.crashAt.filter((point) => point !== message.point) };
        return this.#emit({ node: this.#settings.id, type: 'crashed', point: message.point });
      case 'event':
        return this.#emit(message.event);
    }
  }

  #finishStart(obstacle: Obstacle): void {
    for (const resolve of this.#awaitingStart.splice(0)) resolve(obstacle);
  }

  #tellIfWatched(): void {
    this.#run?.send({ type: 'watch', watching: this.#listeners.size > 0 });
  }

  #emit(event: NodeEvent): void {
    for (const listener of this.#listeners) listener({ ...event, atMs: Date.now() });
  }

  #cannotStart(reason: string): UsageError {
    return new UsageError(`Node ${this.#settings.id} cannot start: ${reason}`);
  }
}
