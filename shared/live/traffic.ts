import type { BatchItem } from '../api/transfers.ts';
import { newKey } from '../client/client.ts';
import { steadyNowMs } from '../client/steady-now.ts';
import { UsageError } from '../model/errors.ts';
import { formatCents } from '../model/money.ts';
import type { NetworkDefinition } from '../model/network.ts';
import { type Customer, findCustomers, regularsAmong } from './customers.ts';
import type { LiveClient } from './live-network.ts';
import { sleep } from './sleep.ts';

const trafficRates = { least: 0.1, gentle: 0.5 } as const;

const tickMs = 100;
const rereadAfterMs = 5_000;
const largestCents = 20_00;
const holdingShare = 0.25;

/** A stream of small transfers. Whoever is further above their opening balance pays, so no account drains. */
export class Traffic {
  readonly mostPerSecond: number;
  readonly #connect: () => LiveClient;
  readonly #definition: NetworkDefinition;
  #rate: number = trafficRates.gentle;
  #stream: AbortController | undefined;

  /** `connect` is called only once traffic starts, by when the console has its address. */
  constructor(connect: () => LiveClient, definition: NetworkDefinition, mostPerSecond: number) {
    this.mostPerSecond = mostPerSecond;
    this.#connect = connect;
    this.#definition = definition;
  }

  get running(): boolean {
    return this.#stream !== undefined;
  }

  /** Transfers a second. */
  get rate(): number {
    return this.#rate;
  }

  setRate(perSecond: number): void {
    const [least, most] = [trafficRates.least, this.mostPerSecond];
    if (!(perSecond >= least && perSecond <= most)) {
      throw new UsageError(`The rate must be from ${least} to ${most} transfers a second.`);
    }
    this.#rate = perSecond;
  }

  start(): void {
    if (this.#stream) return;
    this.#stream = new AbortController();
    void this.#run(this.#connect(), this.#stream.signal);
  }

  stop(): void {
    this.#stream?.abort();
    this.#stream = undefined;
  }

  async #run(client: LiveClient, stopped: AbortSignal): Promise<void> {
    let customers: Customer[] = [];
    let readAtMs = 0;
    let tickedAtMs = steadyNowMs();
    let due = 0;
    while (!stopped.aborted) {
      await sleep(tickMs);
      // What fell due during an outage is not made up for.
      due += (this.#rate * Math.min(steadyNowMs() - tickedAtMs, 1_000)) / 1_000;
      tickedAtMs = steadyNowMs();
      const count = Math.floor(due);
      due -= count;
      if (count === 0) continue;
      try {
        if (steadyNowMs() - readAtMs > rereadAfterMs) {
          customers = regularsAmong(await findCustomers(client, this.#definition), this.#definition);
          readAtMs = steadyNowMs();
        }
        const transfers = Array.from({ length: count }, () => this.#next(customers)).filter((item) => !!item);
        if (transfers.length > 0 && !stopped.aborted) await client.batch(transfers);
      } catch {
        // Faults are what people come to see. The stream goes on once the clearing bank is back.
      }
    }
  }

  /** At the rate that a newcomer first sees, money moves only between the two banks of the page's first screen. */
  #next(customers: readonly Customer[]): BatchItem | undefined {
    const { banks, clearing } = this.#definition;
    const pair = banks
      .filter((bank) => bank !== clearing)
      .slice(0, 2)
      .flatMap((bank) => customers.find((customer) => customer.bank === bank) ?? []);
    if (this.#rate > trafficRates.gentle || pair.length < 2) return nextTransfer(customers);
    const transfer = nextTransfer(pair);
    return transfer && { ...transfer, route: undefined };
  }
}

/** Also moves the amount between the two customers, as an estimate until balances are read again. */
export function nextTransfer(customers: readonly Customer[], random = Math.random): BatchItem | undefined {
  const index = Math.floor(random() * customers.length);
  const one = customers[index];
  const other = customers[(index + 1 + Math.floor(random() * (customers.length - 1))) % customers.length];
  if (!one || !other || one === other) return undefined;

  const surplus = ({ balance, opening }: Customer): bigint => balance - opening;
  const [payer, payee] = surplus(one) >= surplus(other) ? [one, other] : [other, one];
  const affordable = Math.min(Math.max(Number(payer.balance) / 10, 1), largestCents);
  const amount = BigInt(1 + Math.floor(random() * Math.floor(affordable)));
  if (!payer.overdraft && payer.balance < amount) return undefined;
  payer.balance -= amount;
  payee.balance += amount;
  const route = random() < holdingShare ? 'holding' : undefined;
  return { id: `demo-${newKey().slice(0, 12)}`, from: payer.id, to: payee.id, amount: formatCents(amount), route };
}
