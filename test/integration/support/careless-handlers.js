import { transact } from '../../../dist/shared/model/effects.js';
import { messageRules, receive } from '../../../dist/shared/protocol/apply/apply-and-advance-nq.js';

// Broken on purpose, but only for the transfers whose keys ask for it.

function apply(books, message) {
  if (message.id === 'swallowed' || message.id === 'unposted') return;
  if (message.id === 'lopsided' && message.kind === 'debit') return;
  if (message.id === 'lopsided') messageRules.apply(books, message);
  messageRules.apply(books, message);
}

export default {
  *receive(node, range) {
    yield* receive(node, range, { ...messageRules, apply });
    for (const { message } of range.messages) {
      if (message.id !== 'afterthought' || message.kind !== 'credit') continue;
      yield* transact('apply', { accounts: [message.to] }, (books) => books.post(message.to, 1n, 'credit', message.id));
      yield* transact('apply', {}, (books) => books.enqueue('C', { ...message, kind: 'bounced' }));
    }
  },
};
