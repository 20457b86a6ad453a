import { type Handler, schedule, transact } from '../model/effects.ts';
import { findAtm } from '../model/network.ts';
import type { Node } from '../model/node.ts';
import { abandonWithdrawal } from './atm/at-the-atm.ts';

/** Runs after a crash or a failed handler: declines an ATM's undecided withdrawals, and restarts the timers. */
export function* recover(node: Node): Handler {
  if (findAtm(node.network, node.id)) {
    yield* transact('recover', { asking: true }, (books) => {
      for (const withdrawal of books.asking()) abandonWithdrawal(books, withdrawal);
    });
  }
  if (node.id === node.network.clearing) yield* schedule({ type: 'release' });
  for (const peer of node.senders.keys()) yield* schedule({ type: 'probe', peer });
}
