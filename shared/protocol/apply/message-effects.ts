import type { Books } from '../../model/books.ts';
import type { Message } from '../../model/messages.ts';
import type { NodeId } from '../../model/network.ts';
import { closeAccount, listAccount, openAccount } from '../accounts.ts';
import { hearFromBank } from '../atm/at-the-atm.ts';
import { authorize, settleWithdrawal } from '../atm/at-the-bank.ts';
import { confirm, debitIfFunded, refuse, release } from '../holding/holding.ts';
import { enqueueFor, enqueueOrApply } from '../outbox/enqueue.ts';
import { bounce, credit, debit, refund } from './debit-and-credit.ts';

/** Applies one message. None may fail, as that would block its queue: one that cannot be obeyed sends a reply. */
export function applyMessage(books: Books, message: Message): void {
  const destination = destinationOf(books, message);
  if (destination !== books.self) {
    enqueueFor(books, destination, message);
    return;
  }
  switch (message.kind) {
    case 'debit':
      return debit(books, message);
    case 'credit':
      return credit(books, message);
    case 'bounced':
      return bounce(books, message);
    case 'refund':
      return refund(books, message);
    case 'debit-if-funded':
      return debitIfFunded(books, message);
    case 'confirmed':
      return confirm(books, message);
    case 'refused':
      return refuse(books, message);
    case 'release':
      return release(books, message);
    case 'authorize':
      return authorize(books, message);
    case 'paid':
    case 'cancelled':
      return settleWithdrawal(books, message);
    case 'approved':
    case 'declined':
    case 'posted':
      return hearFromBank(books, message);
    case 'open':
      return openAccount(books, message);
    case 'close':
      return closeAccount(books, message);
    case 'list':
      return listAccount(books, message);
    case 'receipt':
      return books.recordReceipt(message.node, message.through);
  }
}

/** Sends a message to a node. If that is this node, the message is applied at once. */
export function dispatch(books: Books, to: NodeId, message: Message): number | null {
  return enqueueOrApply(books, to, message, applyMessage);
}

/** An ATM and a bank share no queue, so the clearing bank passes their messages on. */
function destinationOf(books: Books, message: Message): NodeId {
  if (!('atm' in message)) return books.self;
  const fromAtm = message.kind === 'authorize' || message.kind === 'paid' || message.kind === 'cancelled';
  return fromAtm ? message.bank : message.atm;
}
