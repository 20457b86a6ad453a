import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { loopback } from '../../../../shared/host/processes/free-port.ts';
import type { Sandbox } from '../../../../shared/host/sandbox/sandbox.ts';
import type { ClientProcess, Deliver, InterceptedRequest, Interceptor, Subscription } from '../../adapters/adapter.ts';
import { ProcessClocks } from '../../adapters/clocks/process-clocks.ts';
import { callWorker, interceptCalls } from '../../adapters/http/http.ts';
import { findsOwnWork, requestsOf } from '../../definition/definition.ts';
import type { ProcessGroup } from '../fixture/commands.ts';
import { environmentFor, workerVariable } from '../fixture/environment.ts';
import type { Fixture, RunData } from '../fixture/fixture.ts';
import type { Journal } from './journal.ts';

/** The name under which the `send` command appears among the workers. */
export const producerName = 'send';

/** One process of a worker. It has a sandbox and proxies of its own, so each request is known to be its own. */
export interface WorkerProcess extends ClientProcess {
  readonly worker: string;
  /** Its name in the report, such as `second worker`. */
  readonly label: string;
  readonly sandbox: Sandbox;
  readonly port: number;
  readonly group: ProcessGroup;
  readonly clocks: ProcessClocks;
  /** The servers that it has connected to. */
  readonly peers: Set<string>;
  listening: boolean;
  /** It has started, and waits for work. */
  ready: boolean;
  /** The tester has killed it. */
  killed: boolean;
  /** The tester has sent it SIGTERM. */
  terminated: boolean;
}

export type Intercept = (from: WorkerProcess, request: InterceptedRequest, deliver: Deliver) => Promise<boolean>;

/** What the parts of one run share. */
export interface RunContext {
  readonly fixture: Fixture;
  readonly data: RunData;
  readonly journal: Journal;
  readonly intercept: Intercept;
  /** It is aborted when the run is over. */
  readonly signal: AbortSignal;
  /** Ends the whole test with this error. */
  fail(error: unknown): void;
}

/** A worker that has connected to a server, and has then been idle for this long, is taken to be waiting for work. */
const readyAfterMs = 150;
const restartAfterMs = 100;
const afterKillWithinMs = 60_000;

const isStarting = ({ worker, running, ready, terminated }: WorkerProcess): boolean =>
  running && !ready && !terminated && worker !== producerName;

/** The processes of one run. A worker that ends is started again, as a process supervisor would start it. */
export class WorkerProcesses {
  readonly all: WorkerProcess[] = [];
  /** The servers to which any of them has connected. */
  readonly peers = new Set<string>();
  /** Their connections that wait for notifications, or once did. */
  readonly subscriptions = new Set<Subscription>();
  /** How often a worker has ended by itself. */
  exits = 0;
  readonly #context: RunContext;
  readonly #exposesClocks: boolean;
  readonly #current = new Map<string, WorkerProcess>();
  /** The workers that have found their own work, done it and ended, as a command that cron starts does. */
  readonly #finished = new Set<string>();
  readonly #starting = new Set<Promise<unknown>>();

  /** Only with `exposesClocks` can the workers' clocks be fast-forwarded. Otherwise nothing is loaded into them. */
  constructor(context: RunContext, exposesClocks: boolean) {
    this.#context = context;
    this.#exposesClocks = exposesClocks;
  }

  /** The processes of the workers themselves, without those of `send`. */
  get running(): WorkerProcess[] {
    return this.all.filter(({ worker, running }) => running && worker !== producerName);
  }

  get ready(): boolean {
    return [...this.#current.values()].every(
      ({ worker, ready, running }) => (ready && running) || this.#finished.has(worker),
    );
  }

  get isAnyStarting(): boolean {
    return this.all.some(isStarting);
  }

  get allFinished(): boolean {
    return this.#finished.size === this.#current.size;
  }

  get busy(): boolean {
    return this.#starting.size > 0 || this.all.some(({ group }) => group.busy);
  }

  current(worker: string): WorkerProcess | undefined {
    return this.#current.get(worker);
  }

  async start(): Promise<void> {
    await Promise.all(Object.keys(this.#context.fixture.test.workers).map((worker) => this.#supervise(worker)));
  }

  /** Starts the workers that have finished, as their schedule would, and says whether there were any. */
  restartFinished(): boolean {
    const workers = [...this.#finished];
    this.#finished.clear();
    for (const worker of workers) this.#supervise(worker).catch(this.#context.fail);
    return workers.length > 0;
  }

  /** Starts a process that is not started again when it ends. */
  launch(worker: string, label: string, command = this.#context.fixture.test.workers[worker]): Promise<WorkerProcess> {
    return this.#track(this.#launch(worker, label, command ?? ''));
  }

  async kill(process: WorkerProcess): Promise<void> {
    process.killed = true;
    await process.group.kill();
  }

  terminate(process: WorkerProcess): void {
    Object.assign(process, { terminated: true, ready: false });
    process.group.terminate();
  }

  /** Finds out which processes have become ready. */
  async updateReadiness(): Promise<void> {
    const { fixture, data, journal } = this.#context;
    for (const process of this.all.filter(isStarting)) {
      const getsRequests = requestsOf(fixture.test).some(({ worker }) => worker === process.worker);
      process.listening ||= (await process.sandbox.connect(process.port))?.destroy() !== undefined;
      // One statement of a migration may take long. Later starts do not wait for this, since a fault may hold a lock.
      const isMigrating =
        journal.item < 0 && (journal.inFlight > 0 || data.sessions.some((one) => one.hasUncommittedWrites));
      const isIdle = process.peers.size > 0 && journal.clock.idleMs >= readyAfterMs && !isMigrating;
      process.ready = process.listening || (!getsRequests && (data.jobQueue?.isConsumer(process) || isIdle));
      // In a crash loop, coming up again is no progress.
      if (process.ready && this.exits < 3) journal.progress();
    }
  }

  /** What these processes printed last. One that ended by itself is preferred, since its output says why. */
  lastOutput(processes = this.all): string[] {
    const printed = processes.filter(({ group }) => group.lastOutput().length > 0);
    const crashed = printed.findLast(({ group, killed }) => !group.running && !group.succeeded && !killed);
    return (crashed ?? printed.at(-1))?.group.lastOutput() ?? [];
  }

  /** Call this after the run's signal has been aborted. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#starting);
    await Promise.all(this.all.map((process) => this.kill(process)));
  }

  #track<Value>(starting: Promise<Value>): Promise<Value> {
    this.#starting.add(starting);
    return starting.finally(() => this.#starting.delete(starting));
  }

  async #supervise(worker: string): Promise<void> {
    const { fixture, data, journal, signal, fail } = this.#context;
    const process = await this.launch(worker, worker);
    this.#current.set(worker, process);
    const restart = async (): Promise<void> => {
      if (signal.aborted) return;
      const isFinished = findsOwnWork(fixture.test) && process.group.succeeded && process.peers.size > 0;
      if (isFinished && !process.terminated) return void this.#finished.add(worker);
      if (!process.killed && !process.terminated) {
        journal.note('repair', worker, `${worker} ${process.group.howItEnded}`);
        await sleep(this.exits++ * restartAfterMs, undefined, { ref: false });
      }
      signal.throwIfAborted();
      await data.each((session) => session.afterWorkerDeath?.());
      const { afterKill } = fixture.test;
      if (afterKill && journal.item >= 0) {
        const inTime = AbortSignal.any([signal, AbortSignal.timeout(afterKillWithinMs)]);
        await this.#track(fixture.runCommand('afterKill', afterKill, data, inTime));
        journal.note('repair', worker, 'afterKill has run');
      }
      await this.#supervise(worker);
      journal.note('repair', worker, `${worker} is started again`);
    };
    process.group.ended.then(restart).catch(fail);
  }

  async #launch(worker: string, label: string, command: string): Promise<WorkerProcess> {
    const { fixture, data, journal, intercept, signal, fail } = this.#context;
    const { test, commands } = fixture;
    signal.throwIfAborted();
    const sandbox = await commands.sandboxes.open(this.#current.get(worker)?.sandbox);
    const interceptor: Interceptor = {
      get client() {
        return process;
      },
      intercept: (request, deliver) => intercept(process, request, deliver),
      connected: (peer) => {
        // The time that it took to load is not idle time, or it would count as ready before its first statement.
        if (!process.peers.has(peer)) journal.clock.sawActivity();
        process.peers.add(peer);
        this.peers.add(peer);
      },
      subscribed: (connection) => void (worker !== producerName && this.subscriptions.add(connection)),
      awaits: (answer) => journal.awaits(answer),
      fail,
    };
    const port = await sandbox.reservePort(test.ports[worker]);
    const variables: Record<string, string> = { ...(await data.expose(sandbox, interceptor)), PORT: String(port) };
    for (const name of Object.keys(test.workers)) {
      const proxy = createServer(
        interceptCalls(name, interceptor, async (call) => {
          const callee = this.current(name);
          return callee?.running ? callWorker(callee, call, signal) : undefined;
        }),
      );
      const fixedPort = test.ports[name];
      const isOnlyOnPort = Object.values(test.ports).filter((other) => other === fixedPort).length === 1;
      if (fixedPort && isOnlyOnPort && name !== worker) await sandbox.exposeAt(proxy, fixedPort);
      variables[workerVariable(name)] = `http://${loopback}:${await sandbox.expose(proxy, workerVariable(name))}`;
    }

    const [clocks, env] = [new ProcessClocks(), environmentFor(test, variables)];
    const group = commands.start(
      worker,
      command,
      this.#exposesClocks ? await clocks.expose(sandbox, env) : env,
      sandbox,
    );
    const process: WorkerProcess = {
      worker,
      label,
      sandbox,
      port,
      group,
      clocks,
      get running() {
        return group.running;
      },
      peers: new Set(),
      listening: false,
      ready: false,
      killed: false,
      terminated: false,
    };
    this.all.push(process);
    return process;
  }
}
