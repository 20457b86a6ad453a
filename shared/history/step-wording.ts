import type { TimelineStep } from '../api/timeline.ts';
import { internalAccounts } from '../model/internal-accounts.ts';
import type { Message } from '../model/messages.ts';
import { formatCents } from '../model/money.ts';
import type { Network } from '../model/network.ts';
import type { Entry, Transfer, TransferStep, Withdrawal } from '../model/records.ts';
import type { Transaction } from './trail.ts';

// Describes a transaction in words. Each phrase is made from a row that the transaction really wrote.

export type StepWording = Pick<TimelineStep, 'action' | 'description'>;
type StepAction = StepWording['action'];
type Phrase = readonly [StepAction, phrase: string];

export function wordingForTransfer(network: Network, transfer: Transfer, transaction: Transaction): StepWording {
  const { refusal, route } = transfer;
  const acceptance: Phrase = refusal
    ? ['refused', `refused (${refusal})`]
    : ['accepted', `accepted by the ${route} route`];
  const accepted = transaction.facts.some(({ type }) => type === 'accepted');
  return wordingOf(network, transaction, accepted ? [acceptance] : []);
}

export function wordingForWithdrawal(
  network: Network,
  { atm, bank, status, mode, reason }: Withdrawal,
  transaction: Transaction,
  all: readonly Transaction[],
): StepWording {
  const asks = ({ enqueued }: Transaction): boolean => enqueued.some(({ message }) => message.kind === 'authorize');
  const atAtm = all.filter(({ node }) => node === atm);
  // Data older than storage format 4 has no `changed` row, so take the ATM's transaction that did not ask the bank.
  const decisive =
    atAtm.findLast(({ facts }) => facts.some(({ type }) => type === 'changed')) ?? atAtm.find((it) => !asks(it));
  const wording: Phrase[] = [];
  if (transaction.node === atm && asks(transaction)) wording.push(['asked', `asked Bank ${bank} for approval`]);
  if (transaction.node === atm && transaction.at === decisive?.at) {
    const how = mode === 'partition' ? ' in partition mode' : '';
    if (status === 'declined') wording.push(['declined', `declined${how} (${reason})`]);
    if (status === 'dispensed') wording.push(['dispensed', `dispensed${how}`]);
  }
  return wordingOf(network, transaction, wording);
}

/** Words a step of a timeline. The first thing that the transaction did gives the step its name. */
function wordingOf(
  network: Network,
  { facts, processed, enqueued }: Transaction,
  first: readonly Phrase[],
): StepWording {
  const cameIn = ({ kind }: { kind: string }): boolean => processed.some(({ message }) => message.kind === kind);
  const steps = facts.flatMap((fact) => (fact.type === 'step' ? [fact.step] : []));
  const sent = enqueued.map(({ message }) => message);
  const wording = [
    ...first,
    ...sent.flatMap((message) => (cameIn(message) ? [] : replyPhrases(message))),
    ...steps.filter(cameIn).map(stepPhrase),
    ...facts.flatMap((fact) => (fact.type === 'entry' ? [entryPhrase(network, fact.entry)] : [])),
    ...steps.filter((step) => !cameIn(step)).map(stepPhrase),
    ...sent.filter(({ kind }) => kind === 'confirmed').map((): Phrase => ['confirmed', 'confirmed the funds']),
    ...sent.filter(cameIn).map(({ kind }): Phrase => ['forwarded', `passed on "${kind}"`]),
  ];
  const kinds = (messages: readonly Message[]): string => messages.map(({ kind }) => `"${kind}"`).join(' and ');
  if (wording.length === 0 && processed.length > 0) {
    wording.push(['processed', `processed ${kinds(processed.map(({ message }) => message))} and posted nothing`]);
  }
  if (wording.length === 0) {
    wording.push(
      sent.length > 0 ? ['enqueued', `enqueued ${kinds(sent)}`] : ['recorded', 'wrote its record and posted nothing'],
    );
  }
  const unprompted = first.length === 0 && processed.length === 0 && facts.some(({ type }) => type === 'entry');
  const description = wording.map(([, phrase]) => phrase).join('; ');
  return {
    action: (wording[0] as Phrase)[0],
    description: unprompted ? `${description}, with no NQ moving for it` : description,
  };
}

function replyPhrases(message: Message): Phrase[] {
  switch (message.kind) {
    case 'refused':
    case 'declined':
      return [[message.kind, `${message.kind} (${message.reason})`]];
    case 'bounced':
      return [['bounced', `bounced the credit to ${message.to}`]];
    case 'approved':
      return [['approved', 'approved']];
    default:
      return [];
  }
}

function stepPhrase({ kind, reason }: Pick<TransferStep, 'kind' | 'reason'>): Phrase {
  return [kind, `recorded it as ${kind}${reason ? ` (${reason})` : ''}`];
}

const actionOfEntry: Partial<Record<Entry['kind'], StepAction>> = {
  refund: 'refunded',
  confirmed: 'confirmed',
  refused: 'refused',
  released: 'released',
  reversal: 'reversed',
  cash: 'posted',
};

function entryPhrase(network: Network, { account, kind, amount }: Pick<Entry, 'account' | 'kind' | 'amount'>): Phrase {
  const out = amount < 0n;
  const sum = formatCents(out ? -amount : amount);
  const action = actionOfEntry[kind] ?? (out ? 'debited' : 'credited');
  if (internalAccounts(network).some(({ id }) => id === account)) {
    return [action, out ? `took ${sum} out of ${account}` : `put ${sum} in ${account}`];
  }
  if (out)
    return [action, kind === 'penalty' ? `charged ${account} a penalty of ${sum}` : `debited ${account} by ${sum}`];
  return [
    action,
    kind === 'refund' || kind === 'reversal' ? `refunded ${sum} to ${account}` : `credited ${account} with ${sum}`,
  ];
}
