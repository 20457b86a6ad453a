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
import { createProtocol } from '../../protocol/protocol.ts';
import type { NodeEvent } from '../../report/events.ts';
import { spanOf } from '../../report/views.ts';
import { programOf } from '../../safeguards/program-of.ts';
import { handlersWithout, type Safeguard } from '../../safeguards/safeguards.ts';
import { AskedFaults } from '../../sim/asked-faults.ts';
import { type Call, nodeCalled } from '../../sim/calls.ts';
import { EventObserver } from '../../sim/event-observer.ts';
import { startWorld } from '../../sim/replay.ts';
import type { ScenarioProgram } from '../../sim/simulated-world.ts';
import type { Happening } from '../../sim/worker.ts';
import type { World } from '../../sim/world.ts';
import { type ActionHistory, linkLimits, type UserAction } from './action-history.ts';
import { SimulatedPacer } from './pacer.ts';

const tickMs = 20;
/** A tab that the browser has put to sleep does not make up for lost time. */
const longestTickMs = 1_000;
/** About as long as a real node takes, and long enough to see. */
const restartAfterMs = 300;
/** How long a history runs on after its last action, so that a link opens on what came of it. */
const aftermathMs = 10_000;

type TimedRow = Entry | Transfer | QueuedMessage;

/** A simulated world whose virtual time keeps up with the clock, and which takes requests as they come. */
export class LiveSimulation {
  readonly program: ScenarioProgram = { ...programOf(), boot: () => (node, task) => this.#protocol(node, task) };
  readonly world: World;
  readonly faults: AskedFaults;
  readonly pacer: SimulatedPacer;
  readonly listeners = new Set<(event: NodeEvent) => void>();
  /** What has been done to it, up to one action more than a link can hold. */
  history: ActionHistory = [];
  onAction: (() => void) | undefined;
  /** The safeguards that are off now, and those that have ever been. */
  removed: readonly Safeguard[] = [];
  readonly everRemoved = new Set<Safeguard>();
  #protocol = createProtocol();
  #workedAtMs = 0;
  readonly #histories = new Map<NodeId, MemoryHistory>();
  /** A simulated database keeps no times. */
  readonly #writtenAtMs = new WeakMap<TimedRow, number>();
  readonly #callers = new Map<number, { resolve(outcome: AnyOutcome): void; reject(error: Error): void }>();
  readonly #reached = new Map<NodeId, CrashPoint>();
  readonly #timer: ReturnType<typeof setInterval>;
  /** The clock's time at virtual time 0. */
  #epochMs = Date.now();

  /** It starts in the state that the `past` leads to. */
  constructor(network: NetworkDefinition, past: ActionHistory) {
    this.world = startWorld(this.program, { network });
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
    const { scheduler } = this.faults;
    const endMs = past.length > 0 ? (past.at(-1)?.[0] ?? 0) + aftermathMs : 0;
    this.#epochMs -= endMs;
    for (const [atMs, action] of past) {
      if (atMs > scheduler.nowMs) scheduler.runFor(atMs - scheduler.nowMs);
      this.act(action);
    }
    scheduler.runFor(endMs - scheduler.nowMs);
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

  /** Everything that is done to the simulation from outside passes through here. A call gives its caller's number. */
  act(action: UserAction): number | undefined {
    const { faults, pacer } = this;
    // The pace is told to every node, and a simulation has only one.
    if ('steering' in action && 'pace' in action.steering && action.steering.pace === pacer.pace) return undefined;
    if (this.history.length <= linkLimits.actions) {
      this.history = [...this.history, [faults.scheduler.nowMs, action]];
      this.onAction?.();
    }
    if ('call' in action) return faults.scheduler.call(action.call);
    if ('without' in action) {
      this.removed = action.without;
      for (const safeguard of action.without) this.everRemoved.add(safeguard);
      this.#protocol = createProtocol(handlersWithout(action.without));
    } else if ('fault' in action) {
      if (action.fault === 'repair') faults.lift();
      else faults.inject(action.fault);
    } else if (action.steering.type === 'pace') pacer.pace = action.steering.pace;
    else if (action.steering.type === 'disarm') faults.disarm(action.node, action.steering.point);
    else pacer.letThrough(action.node, action.steering.peer);
    return undefined;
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
    return new Promise((resolve, reject) => this.#callers.set(this.act({ call }) as number, { resolve, reject }));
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
    if (dueMs > 0) scheduler.runFor(dueMs);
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
