import { approvedAccount, cashAccount, incomeAccount } from '../model/internal-accounts.ts';
import type { Message, WithdrawalDetails } from '../model/messages.ts';
import { type Cents, formatCents } from '../model/money.ts';
import type { AccountId, NodeId } from '../model/network.ts';
import { type Entry, isForWithdrawal, withdrawalReference } from '../model/records.ts';
import { type AuditViolation, type Findings, magnitude } from './findings.ts';
import type { Witness } from './history.ts';
import type { Sample } from './sample.ts';

/** What the entries, messages and records of all nodes say about one withdrawal. */
class Story {
  details: Pick<WithdrawalDetails, 'account' | 'amount'> | undefined;
  // The cash that the ATM's ledger shows as paid out.
  cash: Cents = 0n;
  paidSent = 0;
  onRecord = false;
  // How many `paid` messages the bank has processed for it.
  paidHeard = 0;
  cancelled = false;
  account: AccountId | undefined;
  debited: Cents = 0n;
  overdrawn = false;
  /** The amount that the bank still has reserved for this withdrawal. Null if the bank never approved it. */
  setAside: Cents | null = null;
  penalty: Cents = 0n;
  income: Cents = 0n;
  contradicts = false;
}

/** Checks that cash paid out is debited exactly once, and that an overdraft which it causes costs one penalty. */
export class Withdrawals implements Witness {
  readonly #sample: Sample;
  readonly #stories = new Map<string, Story>();

  constructor(sample: Sample) {
    this.#sample = sample;
  }

  sent(node: NodeId, message: Message): void {
    if (message.kind === 'paid' && node === message.atm) this.#told(message).paidSent += 1;
  }

  processed(node: NodeId, message: Message): void {
    if (!('atm' in message) || node !== message.bank) return;
    const story = this.#told(message);
    if (message.kind === 'paid') story.paidHeard += 1;
    if (message.kind === 'cancelled') story.cancelled = true;
  }

  posted(node: NodeId, entry: Entry): void {
    if (!isForWithdrawal(entry)) return;
    const { account, amount } = entry;
    const story = this.#story(entry.reference);
    if (account === cashAccount(node)) story.cash += amount;
    else if (account === approvedAccount(node)) story.setAside = (story.setAside ?? 0n) + amount;
    else if (account === incomeAccount(node)) story.income += amount;
    else {
      story.account ??= account;
      story.contradicts ||= account !== story.account;
      if (entry.kind === 'penalty') story.penalty -= amount;
      else story.debited -= amount;
      if (entry.kind === 'withdrawal') story.overdrawn = entry.balance < 0n;
    }
  }

  check(findings: Findings): void {
    const { network } = this.#sample;
    for (const { id: atm } of network.atms) {
      for (const record of this.#sample.of(atm).details?.dispensed ?? [])
        this.#told({ ...record, atm }).onRecord = true;
    }
    const wholeHistory = this.#sample.of(network.clearing).details !== undefined;
    for (const [withdrawal, story] of this.#stories) {
      const account = story.details?.account ?? story.account;
      const amount = story.details?.amount ?? magnitude(story.cash || story.debited);
      const report = (kind: AuditViolation['kind'], fault: string | null): void => {
        if (fault === null) return;
        const message = `Withdrawal ${withdrawal} of ${formatCents(amount)}${account ? ` from ${account}` : ''}: ${fault}.`;
        findings.add({ kind, withdrawal, amount, ...(account && { account }), message });
      };
      report('withdrawal', faultAtAtm(story, amount, wholeHistory));
      report('withdrawal', faultAtBank(story, amount, wholeHistory));
      report('penalty', faultInPenalty(story, network.overdraftPenalty));
    }
  }

  #told({ atm, id, account, amount }: Omit<WithdrawalDetails, 'bank'>): Story {
    const story = this.#story(withdrawalReference({ atm, id }));
    story.details ??= { account, amount };
    story.contradicts ||= story.details.account !== account || story.details.amount !== amount;
    return story;
  }

  #story(reference: string): Story {
    const story = this.#stories.get(reference) ?? new Story();
    this.#stories.set(reference, story);
    return story;
  }
}

function faultAtAtm({ cash, paidSent, onRecord }: Story, amount: Cents, wholeHistory: boolean): string | null {
  if (paidSent > 1) return `the ATM reported it paid ${paidSent} times`;
  if (cash !== (paidSent ? amount : 0n)) {
    return `the ATM paid out ${formatCents(cash)}, but reported ${paidSent ? formatCents(amount) : 'nothing'} to the bank`;
  }
  if (!wholeHistory || onRecord === (paidSent === 1)) return null;
  return onRecord
    ? 'it is on record as dispensed, but no cash was paid'
    : 'cash was paid, but it is not on record as dispensed';
}

function faultAtBank(story: Story, amount: Cents, wholeHistory: boolean): string | null {
  const { details, account, paidHeard, cancelled, debited } = story;
  const setAside = story.setAside ?? 0n;
  if (story.contradicts || (account && account !== details?.account)) {
    return details ? 'its entries, messages and record disagree on the account or the amount' : 'no ATM asked for it';
  }
  if (paidHeard > 1) return `the bank was told ${paidHeard} times that it was paid`;
  const paid = paidHeard ? amount : 0n;
  // An amount may still be reserved only if the ATM has not yet reported the outcome. That can be judged only when the
  // whole history was read.
  const mayBeSetAside = !wholeHistory || setAside === 0n || (setAside === amount && !paidHeard && !cancelled);
  if (mayBeSetAside && debited - setAside === paid) return null;
  const held = setAside === 0n ? '' : `, of which ${formatCents(setAside)} is still set aside`;
  return `the bank knows of ${formatCents(paid)} paid in cash, but debited ${formatCents(debited)}${held}`;
}

function faultInPenalty({ setAside, overdrawn, penalty, income }: Story, overdraftPenalty: Cents): string | null {
  const due = setAside === null && overdrawn ? overdraftPenalty : 0n;
  if (penalty === due && income === due) return null;
  return `the penalty due is ${formatCents(due)}, but the account paid ${formatCents(penalty)} and the bank's income got ${formatCents(income)}`;
}
