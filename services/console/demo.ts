import type { TimelineStep } from '../../shared/api/timeline.ts';
import { type Client, newKey } from '../../shared/client/client.ts';
import { type Customer, findCustomers } from '../../shared/live/customers.ts';
import type { Traffic } from '../../shared/live/traffic.ts';
import { formatCents } from '../../shared/model/money.ts';
import type { NetworkDefinition, NodeId } from '../../shared/model/network.ts';

const amountCents = 10_00n;
const settleWithinSeconds = 30;

/** What the demo needs from a running console (the server of the HTTP API and the page). */
export interface DemoHost {
  readonly url: string;
  readonly definition: NetworkDefinition;
  /** A client of the HTTP API at `url`. */
  readonly client: Client;
  readonly traffic: Traffic;
  readonly closed: AbortSignal;
}

type PrintLine = (line: string) => void;

/** Prints the steps of one $10 transfer, then starts a slow stream of transfers. Closing the console ends both. */
export async function runDemo(running: DemoHost, print: PrintLine): Promise<void> {
  try {
    await narrateTransfer(running, print);
  } catch (error) {
    if (!running.closed.aborted) print(`The first transfer could not be followed. ${(error as Error).message}`);
  }
  if (running.closed.aborted) return;
  running.traffic.start();
  print('');
  print(`Small transfers keep flowing until Ctrl-C. Watch them at ${running.url}`);
}

/** Every figure is read back from the databases, so what is printed is true even if the accounts have been used. */
async function narrateTransfer({ client, definition }: DemoHost, print: PrintLine): Promise<void> {
  const [payer, payee] = chooseParties(await findCustomers(client, definition), definition.clearing);
  if (!payer || !payee) return print('The demo needs two open accounts. Add them with "queuebank open".');

  const party = ({ id, bank, balance }: Customer): string => `${id} (Bank ${bank}, holds ${formatCents(balance)})`;
  const id = `demo-${newKey().slice(0, 12)}`;
  print(`Sending $10 from ${party(payer)} to ${party(payee)}.`);
  await client.transfer({ id, from: payer.id, to: payee.id, amount: formatCents(amountCents) });
  await client.getTransfer(id, { waitSeconds: settleWithinSeconds });

  const { transfer, steps } = await client.timeline(id);
  const legs = steps[0]?.enqueued.map(({ queue }) => queue) ?? [];
  // A direct transfer's debit and credit can be applied in either order. Print them in the order they were sent.
  const leg = ({ processed }: TimelineStep): number => legs.indexOf(processed?.queue ?? '');
  const told = transfer.route === 'direct' && steps.length === 3 ? steps.toSorted((a, b) => leg(a) - leg(b)) : steps;
  for (const [index, step] of told.entries()) {
    const afterMs = Date.parse(step.at) - Date.parse(steps[0]?.at ?? step.at);
    const figures = [...nqAfter(step), ...(await balancesAfter(client, step, id))].join(', ');
    print(`  ${index + 1}. ${sentence(step)}${figures && `: ${figures}`}${index > 0 ? ` (+${afterMs} ms)` : ''}`);
  }
  const outcome = transfer.reason ? `${transfer.status} (${transfer.reason})` : transfer.status;
  print(`It is ${outcome}. No transaction spanned two databases. See it again: queuebank trace ${id}`);
}

/**
 * Chooses a payer and a payee at two different banks other than the clearing bank, so that the debit and the credit
 * both travel through queues.
 */
function chooseParties(customers: readonly Customer[], clearing: NodeId): (Customer | undefined)[] {
  const best = (score: (customer: Customer) => number, among: readonly Customer[]): Customer | undefined =>
    among.toSorted((one, other) => score(other) - score(one))[0];
  const away = ({ bank }: Customer): number => Number(bank !== clearing);
  const canPay = ({ overdraft, balance }: Customer): number => Number(overdraft || balance >= amountCents);
  const payer = best((customer) => 4 * canPay(customer) + 2 * away(customer) + Number(customer.overdraft), customers);
  const others = customers.filter((customer) => customer !== payer);
  return [payer, best((customer) => 2 * Number(customer.bank !== payer?.bank) + away(customer), others)];
}

function sentence({ node, description, enqueued }: TimelineStep): string {
  const messages = enqueued.map(({ kind, queue, seq }) => `${kind} as ${queue} #${seq}`).join(', ');
  if (enqueued.length === 2) return `Bank ${node} enqueued both messages in one transaction: ${messages}`;
  return `Bank ${node} ${description}${messages && `; enqueued ${messages}`}`;
}

function nqAfter({ processed }: TimelineStep): string[] {
  if (!processed) return [];
  const { queue, seq } = processed;
  return [queue.includes('>') ? `NQ(${queue})=${seq}` : `N${queue}=${seq}`];
}

async function balancesAfter(client: Client, { postings }: TimelineStep, id: string): Promise<string[]> {
  const figures = new Map<string, string>();
  for (const { account, amount } of postings) {
    const { entries } = await client.statement(account, { order: 'newest' });
    const entry = entries.find((candidate) => candidate.reference === id && candidate.amount === amount);
    if (entry) figures.set(account, `${account}=${entry.balance}`);
  }
  return [...figures.values()];
}
