import { Books } from '../model/books.ts';
import { type CrashPoint, commitPoints, publishPoints } from '../model/crash-points.ts';
import type { Fault, MisdeliveryType } from '../model/faults.ts';
import type { Cents } from '../model/money.ts';
import {
  type AccountId,
  type AccountOpening,
  type NetworkDefinition,
  type NodeId,
  queueName,
  queuesOf,
} from '../model/network.ts';
import { carriesMessages, type Packet } from '../model/packets.ts';
import type { Listing, Standing, Transfer, TransferStatus, Withdrawal } from '../model/records.ts';
import type { Outcome, Recorded, TransferRequest, WithdrawalRequest } from '../model/requests.ts';
import type { World as ScenarioWorld, TransferAnswer, WithdrawalAnswer } from '../scenario/world.ts';
import { type Call, closing, nodeCalled, opening } from './calls.ts';
import { describeStall } from './checks/at-rest.ts';
import { auditWorld } from './checks/audit.ts';
import type { Program } from './program.ts';
import { Random } from './random.ts';
import { startWorld } from './replay.ts';
import { fairWeather, Scheduler, type StepOutcome, type Weather } from './scheduler.ts';
import type { Job, Worker } from './worker.ts';
import type { World } from './world.ts';

export interface ScenarioProgram extends Program {
  /** The status in the answer to the request that made a transfer. */
  firstStanding(transfer: Transfer): Standing;
}

/** Long enough for later ranges to overtake a delayed one, as on the real system. */
const delayMs = { least: 100, most: 1_000 };

/** Plays scenarios in virtual time. The only faults are those that the scenario asks for. */
export class SimulatedWorld implements ScenarioWorld {
  readonly #program: ScenarioProgram;
  readonly #world: World;
  readonly #scheduler: Scheduler;
  readonly #random = new Random(1);
  readonly #armed = new Set<`${NodeId} ${CrashPoint}`>();
  readonly #rates = new Map<`${string} ${MisdeliveryType}`, number>();
  readonly #restarts = new Map<NodeId, number>();

  constructor(program: ScenarioProgram, network: NetworkDefinition) {
    this.#program = program;
    this.#world = startWorld(program, { network });
    this.#scheduler = new Scheduler(this.#world, {
      ...fairWeather(),
      forecast: (packet) => this.#forecast(packet),
      outcome: (worker, job) => this.#outcome(worker, job),
    });
    for (const node of this.#world.sites.keys()) this.#restarts.set(node, 0);
    this.#world.observers.push({
      moved: (move) => move.type === 'start' && this.#restarts.set(move.node, (this.#restarts.get(move.node) ?? 0) + 1),
    });
  }

  async transfer(request: TransferRequest): Promise<TransferAnswer> {
    const { record, replayed } = this.#ask<Transfer>({ type: 'submit', request });
    return { ...this.#program.firstStanding(record), route: record.route, replayed };
  }

  async withdraw(atm: NodeId, request: WithdrawalRequest): Promise<WithdrawalAnswer> {
    const { status, mode, reason } = this.#ask<Withdrawal>({ type: 'withdraw', atm, request }).record;
    return { status: status === 'dispensed' ? status : 'declined', mode, reason };
  }

  async open(account: AccountOpening): Promise<void> {
    this.#register(opening(account));
  }

  async close(account: AccountId): Promise<void> {
    this.#register(closing(account));
  }

  async inject(fault: Fault): Promise<void> {
    const scheduler = this.#scheduler;
    if (fault.type === 'wipe-broker') return void scheduler.apply(fault);
    if ('queue' in fault) return void this.#rates.set(`${fault.queue} ${fault.type}`, fault.rate);
    const { node } = fault;
    const [worker] = this.#world.site(node).workers;
    switch (fault.type) {
      case 'crash-at':
        return void this.#armed.add(`${node} ${fault.point}`);
      case 'stop':
        scheduler.keptDown.add(node);
        return scheduler.kill(node, 0);
      case 'kill':
        return scheduler.kill(node, 0);
      case 'start':
        scheduler.keptDown.delete(node);
        return void scheduler.apply({ type: 'start', node, worker: 0 });
      case 'pause':
      case 'resume':
        return worker && scheduler[fault.type](worker);
      default:
        scheduler.apply({ type: fault.type, node });
    }
  }

  async settle(): Promise<void> {
    if (!this.#scheduler.settle())
      throw new Error(`The network does not settle: ${describeStall(this.#world.ledgers)}.`);
  }

  async wait(seconds: number): Promise<void> {
    this.#scheduler.runFor(Math.round(seconds * 1_000));
  }

  async balance(account: AccountId): Promise<Cents | undefined> {
    const { ledgers } = this.#world;
    const listing = ledgers.clearing.listings.get(account);
    return listing && ledgers.of(listing.bank).accounts.get(account)?.balance;
  }

  async queue(name: string): Promise<{ readonly nq: number; readonly skipped: number } | undefined> {
    const queue = queuesOf(this.#world.network).find((queue) => queue.name === name);
    return queue && this.#world.ledgers.of(queue.to).link(queue.from);
  }

  async status(id: string): Promise<TransferStatus | undefined> {
    const { ledgers } = this.#world;
    const transfer = ledgers.clearing.transfers.get(id);
    return transfer && ledgers.standing(transfer).status;
  }

  async restarts(node: NodeId): Promise<number | undefined> {
    return this.#restarts.get(node);
  }

  async audit(): Promise<readonly string[]> {
    const violations = [...auditWorld(this.#world).violations, ...this.#world.violations.values()];
    return violations.map(({ message }) => message);
  }

  #ask<Row>(call: Call): Recorded<Row> {
    const { callers, ledgers, network } = this.#world;
    const caller = this.#scheduler.call(call);
    this.#scheduler.runUntil(() => callers.get(caller)?.state === 'answered');
    const outcome = callers.get(caller)?.outcome as Outcome<Row> | null | undefined;
    if (!outcome) throw new Error(`${ledgers.name(nodeCalled(network, call))} does not answer.`);
    if ('rejected' in outcome) throw new Error(outcome.detail);
    return outcome;
  }

  /** Like the real API: waits for the account's bank, and for each ATM that can be reached. */
  #register(call: Call): void {
    const { bank } = this.#ask<Listing>(call).record;
    const { ledgers, network, sites } = this.#world;
    const { links } = ledgers.clearing;
    const knows = (node: NodeId): boolean =>
      node === network.clearing ||
      links.some(({ peer, head }) => peer === node && ledgers.clearing.link(node).receipt >= head);
    if (!this.#scheduler.runUntil(() => knows(bank))) throw new Error(`Bank ${bank} does not confirm the order.`);
    this.#scheduler.runUntil(() => network.atms.every(({ id }) => knows(id) || !sites.get(id)?.canReceive(0)));
  }

  #forecast(packet: Packet): ReturnType<Weather['forecast']> {
    const queue = queueName(this.#world.network, packet.from, packet.to);
    const strikes = (type: MisdeliveryType): boolean =>
      carriesMessages(packet) && this.#random.chance(this.#rates.get(`${queue} ${type}`) ?? 0);
    const afterMs = strikes('delay') ? this.#random.between(delayMs.least, delayMs.most) : 2;
    return { afterMs, fate: strikes('drop') ? 'drop' : strikes('duplicate') ? 'duplicate' : 'deliver' };
  }

  #outcome(worker: Worker, job: Job): StepOutcome {
    if (this.#armed.size === 0) return 'step';
    for (const moment of ['before', 'after'] as const) {
      const fired = pointsAhead(moment, worker, job).some((point) => this.#armed.delete(`${worker.site.id} ${point}`));
      if (fired) return `crash-${moment}`;
    }
    return 'step';
  }
}

/** Which points a transaction reaches depends on what it writes, so it is tried without committing. */
function pointsAhead(moment: 'before' | 'after', { memory, site }: Worker, { effect }: Job): CrashPoint[] {
  if (effect?.type === 'send') return publishPoints(moment, effect.packet);
  if (effect?.type !== 'transact') return [];
  const books = new Books(memory, site.store.read(effect.needs));
  effect.decide(books);
  return commitPoints(moment, effect.purpose, books.changes());
}
