import { limits } from '../model/limits.ts';
import type { NodeId } from '../model/network.ts';
import type { Packet } from '../model/packets.ts';
import { didWork } from '../model/store.ts';
import { type Call, nodeCalled } from './calls.ts';
import { EventQueue } from './event-queue.ts';
import type { Move, SerialQueueMove } from './moves.ts';
import type { Happening, Job, Timer, Worker } from './worker.ts';
import type { Observer, World } from './world.ts';

/** Decides how long things take and which of them go wrong. */
export interface Conditions {
  stepMs(): number;
  /** What becomes of a packet that has just been published. */
  fateOf(packet: Packet): { readonly afterMs: number; readonly fate: 'deliver' | 'drop' | 'duplicate' };
  /** Whether the job's next step of I/O succeeds, fails, waits, or comes with a crash. */
  outcome(worker: Worker, job: Job): StepOutcome;
  /** Picks which of a node's `count` processes gets a packet or a request. */
  choose(count: number): number;
}

/** With `wait`, the step is not taken yet, and `Conditions.outcome` is asked again a little later. */
export type StepOutcome = SerialQueueMove['type'] | 'crash-before' | 'crash-after' | 'wait';

/** Conditions with no faults and fixed delays, in which a node's processes take turns. */
export function idealConditions(): Conditions {
  let turn = 0;
  return {
    stepMs: () => 1,
    fateOf: () => ({ afterMs: 2, fate: 'deliver' }),
    outcome: () => 'step',
    choose: (count) => turn++ % count,
  };
}

type Item =
  | { readonly type: 'ready'; readonly worker: Worker; readonly job: Job }
  | { readonly type: 'timer-set'; readonly worker: Worker; readonly timer: Timer }
  | { readonly type: 'deliver' | 'drop' | 'duplicate'; readonly packet: Packet }
  | { readonly type: 'call'; readonly caller: number; readonly call: Call }
  | { readonly type: 'action'; readonly run: () => void };

const retryAfterMs = 100;
const redeliverAfterMs = 20;
const askAgainAfterMs = 20;
/** How long a run may make no progress: enough for an idle sender to ask twice what its receiver has processed. */
const usualWaitLimitMs = 2 * limits.idleProbeMs + 5_000;

/** Drives a simulated network: carries out each request, delivery, step and timer when it is due in virtual time. */
export class Scheduler implements Observer {
  readonly world: World;
  conditions: Conditions;
  /** How many actions the scheduler has carried out so far. */
  events = 0;
  restartAfterMs = (): number => 50;
  callersRetry = true;
  /** Nodes that are not started again after a crash. */
  readonly keptDown = new Set<NodeId>();
  readonly #eventQueue = new EventQueue<Item>();
  readonly #paused = new Set<Worker>();
  /** For each node, the items that wait until it is restarted, reconnected or resumed. */
  readonly #held = new Map<NodeId, Item[]>();
  /** How many items the event queue holds, other than timers that are not yet due. */
  #pending = 0;
  #callers = 0;
  #progressAtMs = 0;

  /** Takes over a simulated network in any state. Timers that are already set start again from their full delay. */
  constructor(world: World, conditions: Conditions = idealConditions()) {
    this.world = world;
    this.conditions = conditions;
    world.observers.push(this);
    for (const simulatedNode of world.simulatedNodes.values()) {
      for (const worker of simulatedNode.workers) if (worker) this.#adopt(worker);
    }
    for (const packet of world.broker.packets()) this.happened({ type: 'sent', packet });
    for (const [caller, { request, state }] of world.callers) {
      this.#callers = Math.max(this.#callers, caller + 1);
      if (state === 'failed') this.happened({ type: 'unanswered', request });
    }
  }

  get nowMs(): number {
    return this.#eventQueue.nowMs;
  }

  /** Stops following the simulated network, so that another scheduler or the explorer can drive it. */
  detach(): void {
    this.world.observers.splice(this.world.observers.indexOf(this), 1);
  }

  /** Schedules a request, and returns the number by which its caller is known. */
  call(call: Call, afterMs = 0): number {
    this.#add(afterMs, { type: 'call', caller: this.#callers, call });
    return this.#callers++;
  }

  after(afterMs: number, run: () => void): void {
    this.#add(afterMs, { type: 'action', run });
  }

  apply(move: Move): boolean {
    if (!this.world.apply(move)) return false;
    this.events++;
    if (move.type === 'start' || move.type === 'heal') this.#release(move.node);
    return true;
  }

  /** Crashes a worker, and starts it again as a supervisor would. */
  kill(node: NodeId, worker: number): void {
    if (!this.apply({ type: 'crash', node, worker })) return;
    this.after(this.restartAfterMs(), () => this.keptDown.has(node) || this.apply({ type: 'start', node, worker }));
  }

  /** Kills the nodes, restores their backup and restarts them. With `whileRunning`, idle processes are left running. */
  restore(nodes: readonly NodeId[], whileRunning: boolean): void {
    for (const node of nodes) {
      for (const worker of this.world.simulatedNode(node).workers) {
        if (worker && !(whileRunning && worker.isIdle)) this.kill(node, worker.index);
      }
    }
    this.apply({ type: 'restore', nodes });
  }

  pause(worker: Worker): void {
    this.#paused.add(worker);
  }

  isPaused(worker: Worker): boolean {
    return this.#paused.has(worker);
  }

  resume(worker: Worker): void {
    if (this.#paused.delete(worker)) this.#release(worker.simulatedNode.id);
  }

  /** Ends every outage. A node's second process is not restarted, because the protocol must not depend on one. */
  repair(): void {
    for (const worker of this.#paused) this.resume(worker);
    for (const node of this.world.simulatedNodes.keys()) {
      this.apply({ type: 'heal', node });
      this.apply({ type: 'start', node, worker: 0 });
    }
  }

  runFor(durationMs: number): void {
    const endMs = this.nowMs + durationMs;
    const eventLimit = this.#eventLimit() + durationMs * this.world.simulatedNodes.size;
    while (this.events < eventLimit && this.#runNext(endMs));
    if (this.events < eventLimit) this.#eventQueue.nowMs = endMs;
  }

  /** Runs until `done` is true. Returns false if it gave up, after a long time with no progress or too many steps. */
  runUntil(done: () => boolean): boolean {
    const eventLimit = this.#eventLimit();
    const { waitLimitMs = usualWaitLimitMs } = this.world.program;
    this.#progressAtMs = this.nowMs;
    while (!done()) {
      if (this.events > eventLimit || !this.#runNext(this.#progressAtMs + waitLimitMs)) return false;
    }
    return true;
  }

  /** Runs until every message is processed and only timers are left, or until `isOver`. False if the run stalls. */
  settle(isOver?: () => boolean): boolean {
    return this.runUntil(() => isOver?.() || (this.#pending === 0 && this.world.ledgers.areDrained()));
  }

  happened(happening: Happening): void {
    switch (happening.type) {
      case 'ready':
        return this.#add(this.conditions.stepMs(), happening as Item);
      case 'timer-set':
        return this.#add(happening.timer.afterMs, happening);
      case 'sent': {
        const { afterMs, fate } = this.conditions.fateOf(happening.packet);
        return this.#add(afterMs, { type: happening.isCopy ? 'deliver' : fate, packet: happening.packet });
      }
      case 'handed-back':
        return this.#add(redeliverAfterMs, { type: 'deliver', packet: happening.packet });
      case 'unanswered':
        if (!this.callersRetry) return;
        return this.#add(retryAfterMs, {
          type: 'call',
          caller: happening.request.caller,
          call: happening.request.call,
        });
      case 'committed':
        if (didWork(happening.changes)) this.#progressAtMs = this.nowMs;
    }
  }

  /** The count of steps at which a run is taken to be endless. It is far more than any correct run needs. */
  #eventLimit(): number {
    return this.events + 2_000 * this.world.simulatedNodes.size + 500 * this.#callers;
  }

  #adopt(worker: Worker): void {
    for (const [job] of worker.serialQueues.values()) if (job?.effect) this.happened({ type: 'ready', worker, job });
    for (const timer of worker.timers.values()) this.happened({ type: 'timer-set', worker, timer });
  }

  #add(afterMs: number, item: Item): void {
    if (isPending(item)) this.#pending++;
    this.#eventQueue.add(afterMs, item);
  }

  #runNext(limitMs: number): boolean {
    const item = this.#eventQueue.next(limitMs);
    if (!item) return false;
    if (isPending(item)) this.#pending--;
    if (item.type === 'action') item.run();
    else if (item.type === 'call') this.#request(item.caller, item.call);
    else if ('packet' in item) this.#carry(item);
    else if (this.#paused.has(item.worker)) this.#hold(item.worker.simulatedNode.id, item);
    else if (item.worker.alive) this.#work(item);
    return true;
  }

  #work(item: Extract<Item, { worker: Worker }>): void {
    const { simulatedNode, index: worker, timers } = item.worker;
    const node = simulatedNode.id;
    if (item.type === 'timer-set') {
      const backgroundTask = item.timer.key;
      if (timers.get(backgroundTask) === item.timer) this.apply({ type: 'timer', node, worker, backgroundTask });
      return;
    }
    const outcome = this.conditions.outcome(item.worker, item.job);
    if (outcome === 'wait') return this.#add(askAgainAfterMs, item);
    const crashes = outcome === 'crash-before' || outcome === 'crash-after';
    if (outcome !== 'crash-before')
      this.apply({ type: crashes ? 'step' : outcome, node, worker, serialQueue: item.job.serialQueue });
    if (crashes) this.kill(node, worker);
  }

  #carry(item: Extract<Item, { packet: Packet }>): void {
    const { type, packet } = item;
    const simulatedNode = this.world.simulatedNodes.get(packet.to);
    if (!simulatedNode) return;
    const worker = type === 'deliver' ? this.#chooseWorker(packet.to) : 0;
    if (type === 'deliver' && (simulatedNode.cut || worker === undefined)) return this.#hold(packet.to, item);
    const move = this.world.broker.moveFor(type, packet, worker);
    if (move && this.apply(move) && type === 'duplicate') this.#add(0, { type: 'deliver', packet });
  }

  #request(caller: number, call: Call): void {
    const node = nodeCalled(this.world.network, call);
    const worker = this.#chooseWorker(node);
    if (worker === undefined) this.#hold(node, { type: 'call', caller, call });
    else this.apply({ type: 'request', node, worker, caller, call });
  }

  #chooseWorker(node: NodeId): number | undefined {
    const { workers } = this.world.simulatedNode(node);
    if (workers.length === 1 && this.#paused.size === 0) return workers[0]?.index;
    const awake = workers.filter((worker) => worker && !this.#paused.has(worker));
    return awake[awake.length > 1 ? this.conditions.choose(awake.length) : 0]?.index;
  }

  #hold(node: NodeId, item: Item): void {
    const held = this.#held.get(node);
    if (held) held.push(item);
    else this.#held.set(node, [item]);
  }

  #release(node: NodeId): void {
    for (const item of this.#held.get(node) ?? []) this.#add(this.conditions.stepMs(), item);
    this.#held.delete(node);
  }
}

function isPending(item: Item): boolean {
  return item.type !== 'timer-set' || item.timer.afterMs === 0;
}
