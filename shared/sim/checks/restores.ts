import { findAtm, type NodeId, queueName } from '../../model/network.ts';
import { carriesMessages } from '../../model/packets.ts';
import type { AnyOutcome } from '../../model/requests.ts';
import { didWork } from '../../model/store.ts';
import { type Call, transfer, withdrawal } from '../calls.ts';
import type { Commit } from '../consequences.ts';
import type { Ledgers } from './ledgers.ts';

/** While the databases are all of one moment, whatever a node applies must be in its sender's outbox. */
export function checkOrigin(ledgers: Ledgers, { node, task, changes }: Commit): void {
  if (task.type !== 'packet' || !carriesMessages(task.packet)) return;
  for (const { peer, nq } of changes.advanced) {
    if (!ledgers.hasLostCommits(peer, node)) continue;
    const message = `message ${nq} of ${queueName(ledgers.network, peer, node)}`;
    ledgers.violate('restores', `${ledgers.name(node)} applied ${message}, which a restore had undone.`);
  }
}

/** A node that knows of a halt keeps it until its peer has spoken, and promises nothing over it meanwhile. */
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

/** Bringing lost commits back erases whatever the node has done since, so a node that knows of its loss does nothing. */
export function checkIdleAfterLoss(ledgers: Ledgers, { node, purpose, before, changes }: Commit): void {
  // An ATM still declines the withdrawals that were waiting, which promises nothing.
  if (purpose === 'halt' || purpose === 'recover' || !didWork(changes)) return;
  const name = ledgers.name(node);
  if (before.links.some(({ haltReason }) => haltReason?.includes(`database of ${node} has lost commits`))) {
    ledgers.violate('restores', `${name} did new work, although it knew that its database had lost commits.`);
  }
}

/** A request, and the nodes whose links it needs. */
export interface RestoreTrial {
  readonly call: Call;
  readonly readSet: readonly NodeId[];
}

/** New work for every link: each account pays the next, and draws cash at each ATM. */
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
 * Once the nodes have had time to compare histories, a request is turned away just if it needs a link that differs,
 * or if the clearing bank has lost commits.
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
