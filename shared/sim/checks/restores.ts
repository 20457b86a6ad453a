import { findAtm, type NodeId, queueName } from '../../model/network.ts';
import { carriesMessages } from '../../model/packets.ts';
import type { AnyOutcome } from '../../model/requests.ts';
import { didWork } from '../../model/store.ts';
import { type Call, transfer, withdrawal } from '../calls.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';

/** After all databases were restored together, checks that no node applies a message that the restore has undone. */
export function checkOrigin(ledgers: Ledgers, { node, task, changes }: Commit): void {
  if (task.type !== 'packet' || !carriesMessages(task.packet)) return;
  for (const { peer, nq } of changes.advanced) {
    if (!ledgers.hasLostCommits(peer, node)) continue;
    const message = `message ${nq} of ${queueName(ledgers.network, peer, node)}`;
    ledgers.violate('restores', `${ledgers.name(node)} applied ${message}, which a restore had undone.`);
  }
}

/**
 * Checks that a node whose queues to a peer are halted (stopped over lost commits) keeps them so until the peer says
 * otherwise, and meanwhile accepts no transfer and pays no cash that needs them.
 */
export function checkHaltsKept(ledgers: Ledgers, { node, task, before, changes }: Commit): void {
  const violate = (what: string): void => ledgers.violate('restores', `${ledgers.name(node)} ${what}.`);
  const halted = before.links.filter(({ haltReason }) => haltReason !== null).map(({ peer }) => peer);
  for (const { peer, haltReason } of changes.links) {
    if (haltReason !== null || !halted.includes(peer) || task.type === 'packet') continue;
    if (ledgers.haveDiverged(node, peer)) violate(`forgot that its link to ${ledgers.name(peer)} is halted`);
  }
  for (const { id, payerBank, payeeBank } of changes.transfers) {
    if (halted.includes(payerBank) || halted.includes(payeeBank)) violate(`accepted ${id} over a halted link`);
  }
  for (const { id, bank, status } of changes.withdrawals) {
    const isHalted = halted.length > 0 || before.node.haltedBanks.includes(bank);
    if (status === 'dispensed' && isHalted) violate(`paid out ${id} over a halted link`);
  }
}

/** Checks that a node which knows that its database lost commits does no new work, as the repair would erase it. */
export function checkIdleAfterLoss(ledgers: Ledgers, { node, purpose, before, changes }: Commit): void {
  // These two kinds of transaction are allowed. They only decline an ATM's waiting withdrawals, which pays nothing.
  if (purpose === 'halt' || purpose === 'recover' || !didWork(changes)) return;
  const name = ledgers.name(node);
  if (before.links.some(({ haltReason }) => haltReason?.includes(`database of ${node} has lost commits`))) {
    ledgers.violate('restores', `${name} did new work, although it knew that its database had lost commits.`);
  }
}

/** A test request made after a restore. `readSet` lists the nodes that must be reachable to serve it. */
export interface RestoreTrial {
  readonly call: Call;
  readonly readSet: readonly NodeId[];
}

/** Requests that between them use every queue: each account pays the next, and draws cash at each ATM. */
export function trialsOf({ network }: Ledgers, key: string): RestoreTrial[] {
  return network.accounts.flatMap(({ id, bank }, index) => {
    const payee = network.accounts[index + 1];
    const trials = network.atms.map((atm) => ({
      call: withdrawal(atm.id, `${key}-${id}`, id, 1n),
      readSet: [atm.id, bank],
    }));
    return payee
      ? [{ call: transfer(`${key}-${id}`, id, payee.id, 1n), readSet: [bank, payee.bank] }, ...trials]
      : trials;
  });
}

/**
 * Checks that a request is rejected exactly when a database that it needs, or the clearing bank's, has lost commits.
 * Call it only once the nodes have had time to find that out.
 */
export function checkTrial(
  ledgers: Ledgers,
  { call, readSet }: RestoreTrial,
  outcome: AnyOutcome | null | undefined,
): void {
  const { network } = ledgers;
  const isBroken = readSet.some((node) => ledgers.mustHalt(network.clearing, node));
  const turnedAway = !!outcome && 'rejected' in outcome && outcome.rejected === 'link-halted';
  if (turnedAway === isBroken) return;
  const asked = ledgers.name(call.type === 'withdraw' ? call.atm : network.clearing);
  const work = findAtm(network, readSet[0] as NodeId) ? 'a withdrawal' : 'a transfer';
  ledgers.violate(
    'restores',
    isBroken
      ? `${asked} took on ${work}, although a database that it needs has lost commits.`
      : `${asked} turned ${work} away, although the links that it needs are sound.`,
  );
}
