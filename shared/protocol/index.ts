// `queuebank/handlers`: what a handler of your own is made from.

export type { Books } from '../model/books.ts';
export { type Handler, read, reply, schedule, send, transact } from '../model/effects.ts';
export { limits } from '../model/limits.ts';
export type { Message, QueuedMessage } from '../model/messages.ts';
export { type Node, senderTo } from '../model/node.ts';
export type { Answer, Range } from '../model/packets.ts';
export type { Outcome, TransferRequest, WithdrawalRequest } from '../model/requests.ts';
export { answerTo, applyInOrder, enqueueReceipt, messageRules } from './handlers/receive.ts';
export { rangeOf } from './handlers/relay.ts';
export { type Handlers, productionHandlers } from './protocol.ts';
export { acceptWithdrawal } from './rules/atm.ts';
export { continuesHistory, linkHeader } from './rules/histories.ts';
export { transferMessage } from './rules/legs.ts';
export { applyMessage, dispatch } from './rules/messages.ts';
export { needsOfMessages, needsOfTransfers, needsOfWithdrawals } from './rules/needs.ts';
export { acceptTransfer, planTransfer } from './rules/transfers.ts';
