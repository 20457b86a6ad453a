import type { NodeState } from '../../api/state.ts';
import { ApiError } from '../../client/errors.ts';
import type { Histories } from '../../history/history.ts';
import { MemoryHistory } from '../../history/memory-history.ts';
import type { CrashPoint } from '../../model/crash-points.ts';
import type { QueuedMessage } from '../../model/messages.ts';
import type { NetworkDefinition, NodeId } from '../../model/network.ts';
import type { Entry, Transfer } from '../../model/records.ts';
import type { AnyOutcome } from '../../model/requests.ts';
import { didWork } from '../../model/store.ts';
import type { NodeEvent } from '../../report/events.ts';
import { spanOf } from '../../report/views.ts';
import { AskedFaults } from '../../sim/asked-faults.ts';
import { type Call, nodeCalled } from '../../sim/calls.ts';
import { EventObserver } from '../../sim/event-observer.ts';
import { startWorld } from '../../sim/replay.ts';
import type { ScenarioProgram } from '../../sim/simulated-world.ts';
import type { Happening } from '../../sim/worker.ts';
import type { World } from '../../sim/world.ts';
import { SimulatedPacer } from './pacer.ts';

const tickMs = 20;
/** A tab that the browser has put to sleep does not make up for lost time. */
const longestTickMs = 1_000;
/** About as long as a real node takes, and long enough to see. */
const restartAfterMs = 300;

type TimedRow = Entry | Transfer | QueuedMessage;

/** A simulated world whose virtual time keeps up with the clock, and which takes requests as they come. */
export class LiveSimulation {
  readonly program: ScenarioProgram;
  readonly world: World;
  readonly faults: AskedFaults;
  readonly pacer: SimulatedPacer;
  readonly listeners = new Set<(event: NodeEvent) => void>();
  #workedAtMs = 0;
  readonly #histories = new Map<NodeId, MemoryHistory>();
  /** A simulated database keeps no times. */
  readonly #writtenAtMs = new WeakMap<TimedRow, number>();
  readonly #callers = new Map<number, { resolve(outcome: AnyOutcome): void; reject(error: Error): void }>();
  readonly #reached = new Map<NodeId, CrashPoint>();
  readonly #timer: ReturnType<typeof setInterval>;
  /** The clock's time at virtual time 0. */
  #epochMs = Date.now();

  constructor(program: ScenarioProgram, network: NetworkDefinition) {
    this.program = program;
    this.world = startWorld(program, { network });
    this.pacer = new SimulatedPacer(() => this.faults.scheduler.nowMs);
    this.faults = new AskedFaults(this.world, {
      holdsBack: (worker, job) => this.pacer.holdsBack(worker, job),
      reached: (node, point) => this.#reached.set(node, point),
      delayed: (range) =>
        this.#tell({ type: 'misdelivered', node: range.from, how: 'delay', range: spanOf(network, range) }),
    });
    this.faults.scheduler.restartAfterMs = () => restartAfterMs;
    this.faults.scheduler.callersRetry = false;
    this.world.observers.push(
      { happened: (happening) => this.#happened(happening) },
      new EventObserver(network, (event) => this.#tell(event)),
    );
    this.#timer = setInterval(() => this.#tick(), tickMs);
  }

  /** How long ago a node last committed anything. */
  get restedMs(): number {
    return this.faults.scheduler.nowMs - this.#workedAtMs;
  }

  readonly histories: Histories = (node, work) => work(this.#historyOf(node));

  stop(): void {
    clearInterval(this.#timer);
  }

  writtenAtMs(row: TimedRow): number {
    return this.#writtenAtMs.get(row) ?? 0;
  }

  stateOf(node: NodeId): NodeState['state'] {
    const { scheduler } = this.faults;
    const [worker] = this.world.simulatedNode(node).workers;
    if (!worker) return scheduler.keptDown.has(node) ? 'stopped' : 'starting';
    return scheduler.isPaused(worker) ? 'paused' : 'running';
  }

  /** As over HTTP, a node that is down or dies meanwhile gives an error, and it is for the caller to ask again. */
  async ask(call: Call): Promise<AnyOutcome> {
    const node = nodeCalled(this.world.network, call);
    if (this.stateOf(node) !== 'running') throw unavailable(`${node} is ${this.stateOf(node)}.`);
    return new Promise((resolve, reject) => this.#callers.set(this.faults.scheduler.call(call), { resolve, reject }));
  }

  #historyOf(node: NodeId): MemoryHistory {
    const history = this.#histories.get(node) ?? new MemoryHistory(() => this.world.simulatedNode(node).store);
    this.#histories.set(node, history);
    return history;
  }

  #tick(): void {
    const { scheduler } = this.faults;
    const dueMs = Math.max(0, Math.min(Date.now() - this.#epochMs - scheduler.nowMs, longestTickMs));
    this.#epochMs = Date.now() - dueMs - scheduler.nowMs;
    scheduler.runFor(dueMs);
  }

  #happened(happening: Happening): void {
    if (happening.type === 'answered' || happening.type === 'unanswered') {
      const { caller, node } = happening.request;
      if (happening.type === 'answered') this.#callers.get(caller)?.resolve(happening.outcome);
      else this.#callers.get(caller)?.reject(unavailable(`${node} did not answer.`));
      this.#callers.delete(caller);
    }
    if (happening.type !== 'committed' || !didWork(happening.changes)) return;
    const { changes } = happening;
    this.#workedAtMs = this.faults.scheduler.nowMs;
    const atMs = this.#epochMs + this.#workedAtMs;
    this.#historyOf(happening.node).record(changes, atMs);
    const rows = [changes.entries, changes.transfers, ...changes.enqueued.values()].flat();
    for (const row of rows) this.#writtenAtMs.set(row, atMs);
  }

  #tell(event: NodeEvent): void {
    const point = event.type === 'died' ? this.#reached.get(event.node) : undefined;
    // Told only now, since a crash after a commit is decided before that commit.
    if (point && this.#reached.delete(event.node)) this.#tell({ type: 'crashed', node: event.node, point });
    for (const listener of this.listeners) listener(event);
  }
}

function unavailable(detail: string): ApiError {
  return new ApiError({ title: 'Service Unavailable', status: 503, code: 'unavailable', detail });
}
