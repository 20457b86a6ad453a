import type { Judgement, Picture, PicturedQueue, PicturedRequest } from '../../api/live.ts';
import { formatCents } from '../../model/money.ts';
import type { NodeId } from '../../model/network.ts';
import { carriesMessages, type Packet } from '../../model/packets.ts';
import type { Route } from '../../model/records.ts';
import { transferMessage } from '../../protocol/apply/debit-and-credit.ts';
import type { MessageView, NodeEvent } from '../../report/events.ts';
import { viewOfMessage } from '../../report/views.ts';
import { programOf } from '../../safeguards/program-of.ts';
import { handlersWithout, type Safeguard } from '../../safeguards/safeguards.ts';
import { type Call, nodeCalled, transfer, withdrawal } from '../../sim/calls.ts';
import { auditWorld } from '../../sim/checks/audit.ts';
import { EventObserver } from '../../sim/event-observer.ts';
import type { Move, PacketMove } from '../../sim/moves.ts';
import { startWorld } from '../../sim/replay.ts';
import { Scheduler } from '../../sim/scheduler.ts';
import { knowsItIsCutOff } from '../../sim/tracing/snapshot.ts';
import type { Caller, World } from '../../sim/world.ts';
import { judgeBalances, judgeFindings, pictureOfWorld } from '../simulated/reading.ts';
import { type Chapter, networkOf } from './chapter.ts';

export interface ChapterFrame {
  readonly picture: Picture;
  readonly judgement: Judgement;
  /** What has happened since the frame before. */
  readonly events: readonly NodeEvent[];
  readonly safeguardIsOn: boolean;
}

/** Runs a chapter on the handlers, in a new simulated world, and gives one frame for each step. */
export function playChapter(chapter: Chapter): ChapterFrame[] {
  let run = new ChapterRun(chapter, chapter.safeguard);
  const frames: ChapterFrame[] = [];
  for (const { do: actions = [], addsSafeguard, looksBackAt = 0 } of chapter.steps) {
    if (addsSafeguard) run = new ChapterRun(chapter);
    for (const [method, ...words] of actions.map((action) => action.split(' '))) {
      Reflect.apply(run[method as keyof ChapterRun], run, words);
    }
    frames.push(frames[looksBackAt - 1] ?? run.takeFrame());
  }
  return frames;
}

/** A world in which nothing happens until a chapter asks for it. Each method throws if what it asks is impossible. */
class ChapterRun {
  readonly #world: World;
  readonly #without: Safeguard | undefined;
  readonly #showsKeys: boolean;
  readonly #events: NodeEvent[] = [];
  /** The callers whose request failed. The world would send theirs again, but in a chapter the customer does that. */
  readonly #failed: Caller[] = [];
  #isStalled = false;

  constructor(chapter: Chapter, without?: Safeguard) {
    const network = networkOf(chapter);
    this.#without = without;
    this.#showsKeys = chapter.safeguard === 'key' && !without;
    this.#world = startWorld(programOf(handlersWithout(without ? [without] : [])), { network });
    this.#world.observers.push(new EventObserver(network, (event) => this.#events.push(event)));
  }

  transfer(route?: Route): void {
    this.#ask(transfer('rent-may', 'A1', 'A2', 10_00n, route));
  }

  withdraw(key: string): void {
    this.#ask(withdrawal('ATM1', key, 'A1', 150_00n));
  }

  /** The node works, and stops right after its next event of this type. */
  until(node: NodeId, type: NodeEvent['type']): void {
    const known = this.#events.length;
    while (!this.#events.slice(known).some((event) => event.type === type)) this.#move(this.#nextWork(node));
  }

  untilAnswered(): void {
    const { callers, network } = this.#world;
    while (callers.get(callers.size - 1)?.state === 'waiting') this.#move(this.#nextWork(network.clearing));
  }

  /** Every node finishes its work. Probes and answers arrive, but messages stay in the broker. */
  flow(): void {
    const { broker, ledgers } = this.#world;
    const canArrive = (packet: Packet): boolean =>
      !carriesMessages(packet) && this.#world.simulatedNode(packet.to).canReceive(0);
    for (;;) {
      const work = ledgers.nodes.map((node) => this.#nextWork(node)).find(Boolean);
      const packet = broker.packets().find(canArrive);
      if (!work && !packet) return;
      this.#move(work ?? (packet && broker.moveFor('deliver', packet)));
    }
  }

  deliver(node: NodeId, fate: PacketMove['type'] = 'deliver'): void {
    const packet = this.#world.broker.inbox(node).find(carriesMessages);
    this.#move(packet && this.#world.broker.moveFor(fate, packet));
  }

  lose(node: NodeId): void {
    this.deliver(node, 'drop');
  }

  crash(node: NodeId): void {
    this.#move({ type: 'crash', node, worker: 0 });
    const { callers } = this.#world;
    for (const [number, it] of callers) if (it.state === 'failed' && callers.delete(number)) this.#failed.push(it);
  }

  /** The node's announcement of its NQ is lost, because it would put a further copy of a message into the picture. */
  restart(node: NodeId): void {
    const { broker } = this.#world;
    this.#move({ type: 'start', node, worker: 0 });
    while (this.#nextWork(node)) this.#move(this.#nextWork(node));
    for (const packet of broker.packets()) if (packet.type === 'answer' && packet.from === node) broker.remove(packet);
  }

  /** The node has waited long enough for its timers to fire. */
  timeOut(node: NodeId): void {
    const timers = [...(this.#world.simulatedNode(node).workers[0]?.timers.keys() ?? [])];
    for (const backgroundTask of timers) this.#move({ type: 'timer', node, worker: 0, backgroundTask });
  }

  /** The ATM then probes until it concludes that it is cut off. */
  cut(atm: NodeId): void {
    this.#move({ type: 'cut', node: atm });
    while (!knowsItIsCutOff(this.#world.program, this.#world.simulatedNode(atm))) {
      this.timeOut(atm);
      this.flow();
    }
  }

  heal(node: NodeId): void {
    this.#move({ type: 'heal', node });
  }

  /** Everything runs, with no further fault, until it is done or makes no more progress. */
  settle(): void {
    const scheduler = new Scheduler(this.#world);
    this.#isStalled = !scheduler.settle();
    scheduler.detach();
  }

  takeFrame(): ChapterFrame {
    const [world, without] = [this.#world, this.#without];
    const audit = (): string[] =>
      [...auditWorld(world).violations, ...world.violations.values()].map((it) => it.message);
    const judgement = without ? judgeBalances(world, this.#isStalled) : judgeFindings(audit());
    const { nodes, queues, ...rest } = pictureOfWorld(world);
    const callers = [...this.#failed, ...world.callers.values()];
    const lacksOutbox = ({ from }: PicturedQueue): boolean => without === 'outbox' && from === world.network.clearing;
    const picture = {
      ...rest,
      nodes: nodes.map((node) => ({
        ...node,
        requests: callers.filter(({ request }) => request.node === node.id).flatMap((it) => this.#pictureRequest(it)),
      })),
      queues: queues.map((queue) => (lacksOutbox(queue) ? { ...queue, inMemory: this.#unsentTo(queue.to) } : queue)),
    };
    return { picture, judgement, events: this.#events.splice(0), safeguardIsOn: !without };
  }

  #pictureRequest({ request: { call }, state, outcome }: Caller): PicturedRequest[] {
    if (call.type === 'register') return [];
    const recorded = outcome && 'record' in outcome ? outcome : undefined;
    const status = recorded && 'status' in recorded.record ? recorded.record.status : 'accepted';
    const answer = state === 'failed' ? 'no answer' : recorded ? (recorded.replayed ? 'repeat' : status) : 'waiting';
    return [{ amount: formatCents(call.request.amount), key: this.#showsKeys ? call.request.id : null, answer }];
  }

  /** With no outbox, a transfer's messages exist only inside the handler that is about to send them. */
  #unsentTo(bank: NodeId): MessageView[] {
    const { network, ledgers, broker } = this.#world;
    const isSending = this.#world.simulatedNode(network.clearing).workers[0]?.serialQueues.has('submit');
    if (!isSending || broker.inbox(bank).some(carriesMessages)) return [];
    return [...ledgers.clearing.transfers.values()].map((transfer) =>
      viewOfMessage(0, transferMessage(transfer.payerBank === bank ? 'debit' : 'credit', transfer)),
    );
  }

  #nextWork(node: NodeId): Move | undefined {
    const [worker] = this.#world.simulatedNode(node).workers;
    const job = [...(worker?.serialQueues.values() ?? [])].find(([first]) => first?.effect)?.[0];
    if (job) return { type: 'step', node, worker: 0, serialQueue: job.serialQueue };
    const due = [...(worker?.timers.values() ?? [])].find(({ afterMs }) => afterMs === 0);
    return due && { type: 'timer', node, worker: 0, backgroundTask: due.key };
  }

  #ask(call: Call): void {
    const { network, callers } = this.#world;
    this.#move({ type: 'request', node: nodeCalled(network, call), worker: 0, caller: callers.size, call });
  }

  #move(move: Move | undefined): void {
    if (!move || !this.#world.apply(move)) throw new Error('The network cannot do what this chapter expects.');
  }
}
