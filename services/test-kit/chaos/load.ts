import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../../shared/client/client.ts';
import { limits } from '../../../shared/model/limits.ts';
import { formatCents } from '../../../shared/model/money.ts';
import { Random } from '../../../shared/sim/random.ts';
import { type ChaosCustomer, chaosNetwork, customersWith } from './accounts.ts';
import type { ClientBooks, FinalStatus } from './client-books.ts';
import { type CustomerOrder, certainOrder, orderBetween, racingOrder, requestOf } from './orders.ts';

const batchesPerSecond = 5;
const singleClients = 4;
const clientPauseMs = 50;
const accountPauseMs = 1_000;
/** The share of requests that are sent again after they were answered. */
const repeatShare = 0.05;

const atmCustomers = [customersWith('trusted'), customersWith('funded'), customersWith('debtor')];
const payers = customersWith('trusted');

export interface LoadSettings {
  readonly seed: number;
  /** How many transfers a second to send in batches. */
  readonly rate: number;
  readonly waitLimitMs: number;
}

/** Simulated customers who make every kind of transfer and withdrawal. One that gets an impossible answer throws. */
export class Load {
  readonly #client: Client;
  readonly #books: ClientBooks;
  readonly #settings: LoadSettings;

  constructor(client: Client, books: ClientBooks, settings: LoadSettings) {
    this.#client = client;
    this.#books = books;
    this.#settings = settings;
  }

  /** Starts the clients. Each ends once `stop` is signalled and its last request has been answered. */
  start(stop: AbortSignal): Promise<void>[] {
    type Visit = (random: Random, id: string) => Promise<unknown>;
    const single: Visit = (random, id) =>
      this.#pay(random, (random.chance(0.3) ? racingOrder : certainOrder)(random, id));
    const clients: [Visit, number][] = [
      [(random, id) => this.#payBatch(random, id), 1000 / batchesPerSecond],
      [(random, id) => this.#openAndClose(random, id), accountPauseMs],
      ...Array.from({ length: singleClients }, (): [Visit, number] => [single, clientPauseMs]),
      ...chaosNetwork.atms.map(({ id: atm }): [Visit, number] => [
        (random, id) => this.#withdraw(random, id, atm),
        clientPauseMs,
      ]),
    ];
    const seeds = new Random(this.#settings.seed);
    return clients.map(async ([visit, everyMs], client) => {
      const random = new Random(seeds.between(0, 2 ** 32));
      for (let count = 1; !stop.aborted; count++) {
        const id = `c${client}-${count}`;
        await Promise.all([visit(random, id), sleep(everyMs)]).catch((cause: Error) => {
          throw new Error(`A client gave up at request ${id}: ${cause.message}`, { cause });
        });
      }
    });
  }

  async #pay(random: Random, order: CustomerOrder): Promise<void> {
    const send = (): ReturnType<Client['transfer']> => this.#client.transfer(requestOf(order));
    const first = await send();
    if (random.chance(repeatShare)) expectReplay(order.id, first, await send());
    this.#books.recordTransfer(order, order.route, await this.#finalStatus(order));
  }

  async #payBatch(random: Random, id: string): Promise<void> {
    const length = Math.min(Math.ceil(this.#settings.rate / batchesPerSecond), limits.maxBatchTransfers);
    if (length === 0) return;
    const orders = Array.from({ length }, (_, index) => certainOrder(random, `${id}-${index}`));
    for (let copies = random.chance(repeatShare) ? 2 : 1; copies > 0; copies--) {
      const { results } = await this.#client.batch(orders.map(requestOf));
      for (const result of results) if ('error' in result) throw new Error(`${result.id}: ${result.error.detail}`);
    }
    for (const order of orders) this.#books.recordTransfer(order, order.route, order.outcome as FinalStatus);
  }

  async #withdraw(random: Random, id: string, atm: string): Promise<void> {
    const account = random.pick(random.pick(atmCustomers));
    const amount = BigInt(random.between(1, 12) * 10_00);
    const send = (): ReturnType<Client['withdraw']> =>
      this.#client.withdraw({ id, atm, account: account.id, amount: formatCents(amount) });
    const first = await send();
    if (random.chance(repeatShare)) expectReplay(id, first, await send());
    const forbidden = first.mode === 'normal' ? account.role === 'debtor' : !account.overdraft;
    if (first.status === 'dispensed' && forbidden) throw new Error(`${atm} paid ${account.id} in ${first.mode} mode.`);
    this.#books.recordWithdrawal({ atm, account, amount }, first);
  }

  /** Opens an account, pays into it, closes it, and pays into it again, which must be returned. */
  async #openAndClose(random: Random, id: string): Promise<void> {
    const account: ChaosCustomer = {
      id,
      bank: random.pick(chaosNetwork.banks),
      balance: 7_00n,
      overdraft: false,
      role: 'funded',
    };
    await this.#client.openAccount({ id, bank: account.bank, balance: formatCents(account.balance) });
    this.#books.open(account);
    await this.#pay(random, orderBetween(random, `${id}-open`, random.pick(payers), account));
    await this.#client.closeAccount(id);
    await this.#pay(random, orderBetween(random, `${id}-closed`, random.pick(payers), { ...account, role: 'closed' }));
  }

  async #finalStatus({ id, outcome }: CustomerOrder): Promise<FinalStatus> {
    const waitSeconds = this.#settings.waitLimitMs / 1000;
    const { status } = await this.#client.getTransfer(id, { waitSeconds });
    if (status === 'pending') throw new Error(`Transfer ${id} was still pending after ${waitSeconds} s.`);
    if (outcome && status !== outcome) throw new Error(`Transfer ${id} ended ${status}, and should have ${outcome}.`);
    return status;
  }
}

function expectReplay(id: string, first: { status: string }, second: { status: string; replayed: boolean }): void {
  if (second.replayed && second.status === first.status) return;
  throw new Error(
    `${id} was answered ${first.status}, and then ${second.status}${second.replayed ? '' : ' as if new'}.`,
  );
}
