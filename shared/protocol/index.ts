// The exports of `queuebank/handlers`, from which users build handlers of their own.

export type { Books } from '../model/books.ts';
export { type Handler, read, reply, schedule, send, transact } from '../model/effects.ts';
export { limits } from '../model/limits.ts';
export type { Message, QueuedMessage } from '../model/messages.ts';
export { type Node, senderTo } from '../model/node.ts';
export type { Answer, Range } from '../model/packets.ts';
export type { Outcome, TransferRequest, WithdrawalRequest } from '../model/requests.ts';
export { answerTo, applyInOrder, enqueueReceipt, messageRules } from './apply/apply-and-advance-nq.ts';
export { transferMessage } from './apply/debit-and-credit.ts';
export { applyMessage, dispatch } from './apply/message-effects.ts';
export { acceptWithdrawal } from './atm/at-the-atm.ts';
export { rangeOf } from './outbox/relay.ts';
export { acceptTransfer, planTransfer } from './outbox/write-debit-and-credit.ts';
export { type Handlers, productionHandlers } from './protocol.ts';
export {
  readSetOfMessages as needsOfMessages,
  readSetOfTransfers as needsOfTransfers,
  readSetOfWithdrawals as needsOfWithdrawals,
} from './read-sets.ts';
export { continuesHistory, linkHeader } from './restore/histories.ts';
