import type { Handler, Protocol } from '../model/effects.ts';
import type { Node } from '../model/node.ts';
import type { Packet } from '../model/packets.ts';
import { register } from './accounts.ts';
import { receive } from './apply/apply-and-advance-nq.ts';
import { timeOut, withdraw } from './atm/withdraw.ts';
import { release } from './holding/release.ts';
import { announce, answered, probe, relay } from './outbox/relay.ts';
import { submit } from './outbox/write-debit-and-credit.ts';
import { recover } from './recover.ts';
import { admit } from './restore/admit.ts';
import { endComparison } from './restore/compare.ts';
import { answerCheck, hearVerdict } from './restore/halt.ts';
import { join, welcome } from './restore/join.ts';

export const productionHandlers = {
  submit,
  register,
  withdraw,
  timeOut,
  relay,
  probe,
  answered,
  announce,
  admit,
  receive,
  release,
  welcome,
  join,
  recover,
};

export type Handlers = typeof productionHandlers;

/** Returns the function that picks the handler for each task. Labs and tests pass their own handlers to swap in. */
export function createProtocol(replacements: Partial<Handlers> = {}): Protocol {
  const handlers = { ...productionHandlers, ...replacements };

  function* deliver(node: Node, packet: Packet): Handler {
    if (!node.senders.has(packet.from)) return;
    if (packet.type === 'hello') return yield* handlers.welcome(node, packet);
    if (packet.type === 'welcome') return yield* handlers.join(node, packet);
    if (!(yield* handlers.admit(node, packet))) return;
    if (packet.type === 'range') return yield* handlers.receive(node, packet);
    if (packet.type === 'answer') return yield* handlers.answered(node, packet);
    yield* packet.type === 'check' ? answerCheck(packet) : hearVerdict(packet);
  }

  return (node, task) => {
    switch (task.type) {
      case 'submit':
        return handlers.submit(node, task.requests);
      case 'register':
        return handlers.register(node, task.requests);
      case 'withdraw':
        return handlers.withdraw(node, task.requests);
      case 'time-out':
        return handlers.timeOut(node, ...task.ids);
      case 'relay':
        return handlers.relay(node, task.peer);
      case 'probe':
        return handlers.probe(node, task.peer);
      case 'end-comparison':
        return endComparison(node, task.incarnation);
      case 'packet':
        return deliver(node, task.packet);
      case 'announce':
      case 'release':
      case 'recover':
        return handlers[task.type](node);
    }
  };
}
