import { approvedAccount } from '../../model/internal-accounts.ts';
import { formatCents } from '../../model/money.ts';
import { queueName } from '../../model/network.ts';
import { describeCall } from '../tracing/wording.ts';
import type { World } from '../world.ts';
import { checkAnswer } from './answers.ts';
import { describeSurplus, totalsOf } from './conservation.ts';
import type { Ledgers } from './ledgers.ts';
import { checkStatus } from './status.ts';
import { checkCompleted, describeExcess, isLeg } from './transfers.ts';
import { checkSettled } from './withdrawals.ts';

/** Checks the guarantees that hold once all messages are processed. It reads every row, so it runs once, at the end. */
export function checkAtRest(world: World): void {
  const { ledgers } = world;
  // If databases were restored from different moments, the totals cannot be right, so they are not checked. Another
  // check has made sure that such nodes took no new work.
  if (
    ledgers.nodes.some(
      (node) => node !== ledgers.network.clearing && ledgers.haveDiverged(ledgers.network.clearing, node),
    )
  )
    return;
  for (const transfer of ledgers.clearing.transfers.values()) {
    checkCompleted(ledgers, transfer);
    if (checkStatus(ledgers, transfer) === 'pending') {
      ledgers.violate('progress', `${transfer.id} is still pending, and nothing is left that could finish it.`);
    }
  }
  for (const { id } of ledgers.network.atms) {
    for (const withdrawal of ledgers.of(id).withdrawals.values()) checkSettled(ledgers, withdrawal);
    for (const { id: account, paidOffline, closed } of ledgers.of(id).listings.values()) {
      if (paidOffline === 0n || closed) continue;
      const what = `${id} still counts ${formatCents(paidOffline)} against the offline limit of ${account}`;
      ledgers.violate('progress', `${what}, although its bank has confirmed everything.`);
    }
  }
  checkEntries(ledgers);
  checkWayStations(ledgers);
  checkCallers(world);
  checkLinks(world);
  const { balances, opening } = totalsOf(ledgers);
  if (balances !== opening) ledgers.violate('conservation', `The run ${describeSurplus(balances - opening)}.`);
  world.program.checkSettled?.(world);
}

/** Reports a run that does not finish. A wrongly stopped queue or an unanswered caller gets a more exact message. */
export function reportStall(world: World): void {
  const { ledgers } = world;
  checkLinks(world);
  if (ledgers.areDrained()) checkCallers(world);
  ledgers.violate('progress', `The faults have stopped, but ${describeStall(ledgers)}.`);
}

export function describeStall(ledgers: Ledgers): string {
  for (const node of ledgers.nodes) {
    const store = ledgers.of(node);
    for (const { peer, head } of store.links) {
      const { nq } = ledgers.of(peer).link(node);
      if (nq >= head || ledgers.mustHalt(node, peer)) continue;
      if (peer === node) return `the money in ${ledgers.network.holding.confirmed} is never released`;
      return `${ledgers.name(peer)} never processes message ${nq + 1} of ${queueName(ledgers.network, node, peer)}`;
    }
    const [reference] = store.asking;
    if (reference) return `the withdrawal ${reference} is never decided`;
  }
  return 'the nodes never come to rest';
}

function checkEntries(ledgers: Ledgers): void {
  for (const node of ledgers.nodes) {
    const { entries, accounts } = ledgers.of(node);
    const balances = new Map([...accounts.values()].map(({ id, opening }) => [id, opening]));
    for (const { account, amount, kind, reference } of entries) {
      balances.set(account, (balances.get(account) ?? 0n) + amount);
      if (!isLeg(kind) || ledgers.clearing.transfers.has(reference)) continue;
      ledgers.violate('exactly-once', `Money moved for ${reference}, but no such transfer is on record.`);
    }
    for (const { id, balance } of accounts.values()) {
      const excess = balance - (balances.get(id) ?? 0n);
      if (excess !== 0n) ledgers.violate('conservation', `By its own entries, ${describeExcess(id, excess)}.`);
    }
  }
}

/** The holding and approval accounts only hold money that is on its way, so they must be empty at the end. */
function checkWayStations(ledgers: Ledgers): void {
  const { banks, holding } = ledgers.network;
  for (const bank of banks) {
    for (const id of [holding.requested, holding.confirmed, approvedAccount(bank)]) {
      const balance = ledgers.of(bank).accounts.get(id)?.balance ?? 0n;
      if (balance !== 0n) ledgers.violate('progress', `${formatCents(balance)} is left in ${id} for ever.`);
    }
  }
}

function checkCallers({ callers, ledgers }: World): void {
  const firstAnswers = new Set<string>();
  for (const { request, outcome } of callers.values()) {
    const { call, node } = request;
    if (!outcome) ledgers.violate('progress', `The caller who asked to ${describeCall(call)} is never answered.`);
    else checkAnswer(ledgers, { type: 'answered', request, outcome });
    if (!outcome || 'rejected' in outcome || outcome.replayed || call.type === 'register') continue;
    const key = `${node}/${call.request.id}`;
    if (firstAnswers.has(key))
      ledgers.violate('answers', `A repeat of ${call.request.id} was answered as if it were new.`);
    firstAnswers.add(key);
  }
}

/** Checks that no queue is halted (stopped over lost commits) unless a database really has lost some. */
function checkLinks({ ledgers }: World): void {
  for (const node of ledgers.nodes) {
    for (const { peer, haltReason } of ledgers.of(node).links) {
      if (!haltReason || ledgers.mustHalt(node, peer)) continue;
      ledgers.violate('progress', `${ledgers.name(node)} halted its link to ${peer}: ${haltReason}`);
    }
  }
}
