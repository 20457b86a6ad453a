import type { Fault } from '../model/faults.ts';
import type { Cents } from '../model/money.ts';
import {
  type AccountId,
  type AccountOpening,
  type NetworkDefinition,
  type NodeId,
  queuesOf,
} from '../model/network.ts';
import type { Listing, StatusAndReason, Transfer, TransferStatus, Withdrawal } from '../model/records.ts';
import type { Outcome, Recorded, TransferRequest, WithdrawalRequest } from '../model/requests.ts';
import type { ScenarioWorld, TransferAnswer, WithdrawalAnswer } from '../scenario/world.ts';
import { AskedFaults } from './asked-faults.ts';
import { type Call, closing, nodeCalled, opening } from './calls.ts';
import { describeStall } from './checks/at-rest.ts';
import { auditWorld } from './checks/audit.ts';
import { startWorld } from './replay.ts';
import type { Scheduler } from './scheduler.ts';
import type { Program, World } from './world.ts';

export interface ScenarioProgram extends Program {
  /** The status in the answer to the request that made a transfer. */
  firstStatusOf(transfer: Transfer): StatusAndReason;
}

/** Plays scenarios in virtual time. The only faults are those that the scenario asks for. */
export class SimulatedWorld implements ScenarioWorld {
  readonly #program: ScenarioProgram;
  readonly #world: World;
  readonly #scheduler: Scheduler;
  readonly #faults: AskedFaults;

  constructor(program: ScenarioProgram, network: NetworkDefinition) {
    this.#program = program;
    this.#world = startWorld(program, { network });
    this.#faults = new AskedFaults(this.#world);
    this.#scheduler = this.#faults.scheduler;
  }

  async transfer(request: TransferRequest): Promise<TransferAnswer> {
    const { record, replayed } = this.#ask<Transfer>({ type: 'submit', request });
    return { ...this.#program.firstStatusOf(record), route: record.route, replayed };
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
    this.#faults.inject(fault);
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
    return transfer && ledgers.statusOf(transfer).status;
  }

  async restarts(node: NodeId): Promise<number | undefined> {
    return this.#faults.restarts(node);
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

  /**
   * Opens or closes an account. Like the real API, it waits for the account's bank and each ATM that can be reached.
   */
  #register(call: Call): void {
    const { bank } = this.#ask<Listing>(call).record;
    const { ledgers, network, simulatedNodes } = this.#world;
    const { links } = ledgers.clearing;
    const knows = (node: NodeId): boolean =>
      node === network.clearing ||
      links.some(({ peer, head }) => peer === node && ledgers.clearing.link(node).receipt >= head);
    if (!this.#scheduler.runUntil(() => knows(bank))) throw new Error(`Bank ${bank} does not confirm the order.`);
    this.#scheduler.runUntil(() => network.atms.every(({ id }) => knows(id) || !simulatedNodes.get(id)?.canReceive(0)));
  }
}
