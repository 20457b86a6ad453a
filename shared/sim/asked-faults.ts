import { Books } from '../model/books.ts';
import { type CrashPoint, commitPoints, publishPoints } from '../model/crash-points.ts';
import type { Fault, MisdeliveryType } from '../model/faults.ts';
import { type NodeId, queueName } from '../model/network.ts';
import { carriesMessages, type Packet, type Range } from '../model/packets.ts';
import { Random } from './random.ts';
import { type Conditions, idealConditions, Scheduler, type StepOutcome } from './scheduler.ts';
import type { Job, Worker } from './worker.ts';
import type { World } from './world.ts';

/** A delay long enough for later messages to overtake the delayed ones, as on the real system. */
const delayMs = { least: 100, most: 1_000 };

/** Hooks for the page that shows a simulated run, and slows it down or holds it. */
export interface Viewer {
  holdsBack(worker: Worker, job: Job): boolean;
  /** Called just before a node dies at a point where it was told to crash. */
  reached(node: NodeId, point: CrashPoint): void;
  delayed(range: Range): void;
}

/** Runs a simulated network with only the faults that are asked for, given as in the real system's HTTP API. */
export class AskedFaults {
  readonly scheduler: Scheduler;
  readonly #world: World;
  readonly #viewer: Viewer | undefined;
  readonly #random = new Random(1);
  readonly #armed = new Map<NodeId, readonly CrashPoint[]>();
  readonly #rates = new Map<`${string} ${MisdeliveryType}`, number>();
  readonly #restarts = new Map<NodeId, number>();

  constructor(world: World, viewer?: Viewer) {
    this.#world = world;
    this.#viewer = viewer;
    this.scheduler = new Scheduler(world, {
      ...idealConditions(),
      fateOf: (packet) => this.#fateOf(packet),
      outcome: (worker, job) => this.#outcome(worker, job),
    });
    for (const node of world.simulatedNodes.keys()) this.#restarts.set(node, 0);
    world.observers.push({
      moved: (move) => move.type === 'start' && this.#restarts.set(move.node, (this.restarts(move.node) ?? 0) + 1),
    });
  }

  armedAt(node: NodeId): readonly CrashPoint[] {
    return this.#armed.get(node) ?? [];
  }

  rate(queue: string, type: MisdeliveryType): number {
    return this.#rates.get(`${queue} ${type}`) ?? 0;
  }

  restarts(node: NodeId): number | undefined {
    return this.#restarts.get(node);
  }

  inject(fault: Fault): void {
    const { scheduler } = this;
    if (fault.type === 'wipe-broker') return void scheduler.apply(fault);
    if ('queue' in fault) return void this.#rates.set(`${fault.queue} ${fault.type}`, fault.rate);
    const { node } = fault;
    const [worker] = this.#world.simulatedNode(node).workers;
    switch (fault.type) {
      case 'crash-at':
        return void this.#armed.set(node, [...new Set([...this.armedAt(node), fault.point])]);
      case 'stop':
        scheduler.keptDown.add(node);
        return scheduler.kill(node, 0);
      case 'kill':
        return scheduler.kill(node, 0);
      case 'start':
        scheduler.keptDown.delete(node);
        return worker ? scheduler.resume(worker) : void scheduler.apply({ type: 'start', node, worker: 0 });
      case 'pause':
      case 'resume':
        return worker && scheduler[fault.type](worker);
      default:
        scheduler.apply({ type: fault.type, node });
    }
  }

  /** Cancels the crash that was requested at `point`, or all the node's requested crashes if `point` is left out. */
  disarm(node: NodeId, point?: CrashPoint): void {
    this.#armed.set(
      node,
      this.armedAt(node).filter((armed) => armed !== (point ?? armed)),
    );
  }

  lift(): void {
    this.#armed.clear();
    this.#rates.clear();
    this.scheduler.keptDown.clear();
    this.scheduler.repair();
  }

  #fateOf(packet: Packet): ReturnType<Conditions['fateOf']> {
    const queue = queueName(this.#world.network, packet.from, packet.to);
    const occurs = (type: MisdeliveryType): boolean =>
      carriesMessages(packet) && this.#random.chance(this.rate(queue, type));
    const delayed = occurs('delay');
    const afterMs = delayed ? this.#random.between(delayMs.least, delayMs.most) : 2;
    const fate = occurs('drop') ? 'drop' : occurs('duplicate') ? 'duplicate' : 'deliver';
    if (delayed && fate !== 'drop' && carriesMessages(packet)) this.#viewer?.delayed(packet);
    return { afterMs, fate };
  }

  #outcome(worker: Worker, job: Job): StepOutcome {
    if (this.#viewer?.holdsBack(worker, job)) return 'wait';
    const node = worker.simulatedNode.id;
    const armed = this.armedAt(node);
    if (armed.length === 0) return 'step';
    for (const moment of ['before', 'after'] as const) {
      const point = pointsAhead(moment, worker, job).find((ahead) => armed.includes(ahead));
      if (!point) continue;
      this.disarm(node, point);
      this.#viewer?.reached(node, point);
      return `crash-${moment}`;
    }
    return 'step';
  }
}

/** The crash points that a job's next step would pass. That depends on what it writes, so it gets a dry run. */
function pointsAhead(moment: 'before' | 'after', { memory, simulatedNode }: Worker, { effect }: Job): CrashPoint[] {
  if (effect?.type === 'send') return publishPoints(moment, effect.packet);
  if (effect?.type !== 'transact') return [];
  const books = new Books(memory, simulatedNode.store.read(effect.readSet));
  effect.decide(books);
  return commitPoints(moment, effect.purpose, books.changes());
}
