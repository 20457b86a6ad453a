/**
 * The guarantees that the simulator and the explorer check. If a run breaks several, the one that is listed first is
 * reported.
 */
export const properties = {
  restores: 'After a restore no undone message applies, and nothing new is promised over a link that has diverged',
  'exactly-once': 'Each transfer is debited and credited once, or refused or returned whole',
  withdrawals: 'An account is debited once if the ATM paid, and not at all if it did not',
  penalty: 'An offline withdrawal that overdraws an account costs one penalty, and nothing else does',
  'offline-limit': 'An ATM that decides alone stays within its limit for each account',
  funds: 'No account without an overdraft goes below zero, and the holding route pays only confirmed money',
  answers: 'A caller is told only what has committed, and the same again for the same key',
  order: 'A bank applies the messages of a queue in order',
  status: 'A final status is true, and stays so',
  refusals: 'Nothing is refused, declined or returned without cause',
  conservation: 'Balances and unprocessed messages add up to the opening total after every commit',
  holding: 'The holding route spends no overdraft, and keeps confirmed money, and no other, in the account for that',
  'no-errors': 'No handler throws or breaks a constraint of the database',
  progress: 'Once the faults stop, every caller is answered and everything settles',
  audit: 'The auditor, which shares no logic with the checks above, finds nothing wrong',
} as const;

export type Property = keyof typeof properties;

export const allProperties = Object.keys(properties) as Property[];

export interface Violation {
  readonly property: Property;
  /** One sentence that tells the user what went wrong with the money. */
  readonly message: string;
  /** Names a message that should never have been enqueued, since the check fails only later, when it is applied. */
  readonly surplusMessage?: { readonly from: string; readonly to: string; readonly seq: number };
  /** The withdrawal whose penalty is wrong. */
  readonly withdrawal?: string;
  /** The stack trace, if the violation is that a handler threw an error. */
  readonly stack?: string;
}
