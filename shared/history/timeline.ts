import type { QueuePosition, TimelineStep, TimelineView, WithdrawalTimelineView } from '../api/timeline.ts';
import { viewOfTransfer } from '../api/transfers.ts';
import { Books } from '../model/books.ts';
import { formatCents } from '../model/money.ts';
import { findAtm, type Network, type NodeId, queueName } from '../model/network.ts';
import { isForWithdrawal, type Withdrawal, withdrawalReference } from '../model/records.ts';
import { statusOf } from '../protocol/status.ts';
import type { Fact, Histories } from './history.ts';
import { type StepWording, wordingForTransfer, wordingForWithdrawal } from './step-wording.ts';
import { type BlankIfDown, type Sent, type Subject, Trail, type Transaction } from './trail.ts';

const rethrow: BlankIfDown = (error) => {
  throw error;
};

/** Undefined if there is no such transfer. The status is read before the steps, so a final status lacks no step. */
export async function transferTimeline(
  network: Network,
  histories: Histories,
  id: string,
  blankIfDown = rethrow,
): Promise<TimelineView | undefined> {
  const { clearing } = network;
  const rows = await histories(clearing, (history) => history.read({ transfers: [id], steps: [id] }));
  const books = new Books({ network, id: clearing }, rows);
  const transfer = books.findTransfer(id);
  if (!transfer) return undefined;
  // A transfer's id may look like a withdrawal's `ATM/key`. In that case the entries of the two are told apart by their
  // kinds.
  const shared = namedAtm(network, id) !== undefined;
  const trail = new Trail({
    reference: id,
    id,
    nodes: [clearing, transfer.payerBank, transfer.payeeBank],
    owns: (row) => (row.type === 'message' ? !('atm' in row.message) : !shared || !ofWithdrawal(row)),
  });
  await trail.follow(histories, blankIfDown);
  const steps = viewOfTrail(network, trail, (transaction) => wordingForTransfer(network, transfer, transaction));
  return { transfer: viewOfTransfer(transfer, statusOf(books, transfer)), ...steps };
}

/** `name` is `ATM/key`, or a key alone. Keys are unique only at one ATM, so a key may name several withdrawals. */
export async function withdrawalTimelines(
  network: Network,
  histories: Histories,
  name: string,
  blankIfDown = rethrow,
): Promise<WithdrawalTimelineView[]> {
  const find = async (atm: NodeId, reference: string): Promise<readonly Withdrawal[]> =>
    (await histories(atm, (history) => history.read({ withdrawals: [reference] }))).withdrawals;
  const named = namedAtm(network, name);
  let found = named === undefined ? [] : await find(named, name);
  if (found.length === 0) {
    const searches = network.atms.map(({ id: atm }) => find(atm, withdrawalReference({ atm, id: name })));
    found = (await Promise.all(searches.map((search) => search.catch(blankIfDown)))).flatMap((rows) => rows ?? []);
    // An ATM whose database is down may hold the withdrawal, so throw its error instead of answering "none".
    if (found.length === 0) await Promise.all(searches);
  }
  return Promise.all(found.map((withdrawal) => withdrawalTimeline(network, histories, withdrawal, blankIfDown)));
}

async function withdrawalTimeline(
  network: Network,
  histories: Histories,
  withdrawal: Withdrawal,
  blankIfDown: BlankIfDown,
): Promise<WithdrawalTimelineView> {
  const { id, atm, bank, account, amount, status, mode, reason } = withdrawal;
  const reference = withdrawalReference(withdrawal);
  const twin = await histories(network.clearing, (history) => history.read({ transfers: [reference] })).catch(
    blankIfDown,
  );
  const shared = twin?.transfers.length !== 0;
  const owns: Subject['owns'] = (row) =>
    row.type === 'message' ? 'atm' in row.message && row.message.atm === atm : !shared || ofWithdrawal(row);
  const trail = new Trail({ reference, id, nodes: [atm, network.clearing, bank], owns });
  await trail.follow(histories, blankIfDown);
  const all = trail.transactions();
  return {
    withdrawal: {
      id,
      atm,
      status: status === 'dispensed' || status === 'declined' ? status : 'asking',
      mode,
      reason: reason ?? undefined,
      account,
      amount: formatCents(amount),
    },
    ...viewOfTrail(network, trail, (transaction) => wordingForWithdrawal(network, withdrawal, transaction, all)),
  };
}

function namedAtm(network: Network, reference: string): NodeId | undefined {
  return findAtm(network, /^([^/]+)\/./.exec(reference)?.[1] ?? '')?.id;
}

function ofWithdrawal(fact: Fact): boolean {
  return fact.type === 'entry' ? isForWithdrawal(fact.entry) : fact.type !== 'step' && fact.of === 'withdrawal';
}

function viewOfTrail(
  network: Network,
  trail: Trail,
  wordingOf: (transaction: Transaction) => StepWording,
): Omit<TimelineView, 'transfer'> {
  const place = ({ from, peer, seq, message }: Sent): QueuePosition => ({
    queue: queueName(network, from, peer),
    seq,
    kind: message.kind,
  });
  const stepOf = (transaction: Transaction): TimelineStep => {
    const [processed = null, ...alsoProcessed] = transaction.processed.map(place);
    return {
      node: transaction.node,
      at: new Date(transaction.at / 1000).toISOString(),
      ...wordingOf(transaction),
      postings: transaction.facts.flatMap((fact) =>
        fact.type === 'entry' ? { account: fact.entry.account, amount: formatCents(fact.entry.amount) } : [],
      ),
      processed,
      ...(alsoProcessed.length > 0 && { alsoProcessed }),
      enqueued: transaction.enqueued.map(place),
    };
  };
  return {
    steps: trail.transactions().flatMap(byLeg).map(stepOf),
    waiting: trail.waiting.map((sent) => ({ ...place(sent), node: sent.peer })),
    unreachable: [...trail.unreachable],
  };
}

/** Splits a transaction that applied both a transfer's debit and its credit or refund, so that each is a step. */
function byLeg(transaction: Transaction): Transaction[] {
  const { processed, facts, enqueued } = transaction;
  const legOf = (kind: string): string => (kind === 'refund' || kind === 'credit' ? kind : 'debit');
  const legs = [...new Set(processed.map(({ message }) => legOf(message.kind)))];
  if (legs.length < 2) return [transaction];
  const stepOf = (kind = ''): number => Math.max(0, legs.indexOf(legOf(kind === 'bounced' ? 'credit' : kind)));
  return legs.map((leg, index) => ({
    ...transaction,
    processed: processed.filter(({ message }) => legOf(message.kind) === leg),
    facts: facts.filter((fact) => stepOf(fact.type === 'entry' ? fact.entry.kind : '') === index),
    enqueued: enqueued.filter(({ message }) => stepOf(message.kind) === index),
  }));
}
