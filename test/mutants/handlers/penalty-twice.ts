import { incomeAccount } from '../../../shared/model/internal-accounts.ts';
import { withdrawalReference } from '../../../shared/model/records.ts';
import { applyMessage } from '../../../shared/protocol/apply/message-effects.ts';
import type { Handlers } from '../../../shared/protocol/protocol.ts';
import { receiverApplying } from '../parts.ts';

/** Charges for an overdraft after `paid`, unaware that posting an offline withdrawal already has. */
export default {
  receive: receiverApplying((books, message) => {
    applyMessage(books, message);
    if (message.kind !== 'paid' || message.bank !== books.self || books.account(message.account).balance >= 0n) return;
    const penalty = books.network.overdraftPenalty;
    books.post(message.account, -penalty, 'penalty', withdrawalReference(message));
    books.post(incomeAccount(books.self), penalty, 'penalty', withdrawalReference(message));
  }),
} satisfies Partial<Handlers>;
