import { z } from 'zod';
import { type Handler, read, schedule, send } from '../../../../../shared/model/effects.ts';
import { limits } from '../../../../../shared/model/limits.ts';
import type { Network, NodeId } from '../../../../../shared/model/network.ts';
import { type Node, senderTo } from '../../../../../shared/model/node.ts';
import { rangeOf } from '../../../../../shared/protocol/outbox/relay.ts';
import { type Handlers, productionHandlers } from '../../../../../shared/protocol/protocol.ts';
import { type Effects, Mistake, type StudentCode, taking } from '../../adapters/student.ts';

const rangeArguments = z.tuple([z.int(), z.int()]);
const timerArguments = z.tuple([z.number().min(50).max(5_000)]);

export function studentsPeer({ banks, clearing }: Network): NodeId {
  return banks.findLast((bank) => bank !== clearing) ?? clearing;
}

/** Lab 5. The student's relay carries the queue to the last bank, from when that bank is first heard from. */
export function relayAdapter(student: StudentCode): Partial<Handlers> {
  const isStudents = ({ id, network }: Node, peer: NodeId): boolean =>
    id === network.clearing && peer === studentsPeer(network);
  const carries = (node: Node, peer: NodeId): boolean =>
    isStudents(node, peer) && senderTo(node, peer).state === 'streaming';

  /** `cause` follows the name of the bank, in a trace. */
  function* run(node: Node, peer: NodeId, cause: string, name: string, ...args: unknown[]): Handler {
    student.tell(node, `${name}(${args})`, `${cause}, and calls your ${name}(${args}).`, 'call');
    const effects: Effects = {
      *readHead() {
        return (yield* read()).link(peer).head;
      },
      send: taking('send(first, last), with two message numbers', rangeArguments, function* (first, last) {
        if (first < 1 || last < first) throw new Mistake(`send(${first}, ${last}) names no messages`);
        const limit = Math.min(last - first + 1, limits.maxRangeMessages);
        const books = yield* read({ outbox: { peer, after: first - 1, limit } });
        const { head } = books.link(peer);
        if (last > head) throw new Mistake(`send(${first}, ${last}) goes past the outbox, which ends at ${head}`);
        yield* send(rangeOf(books, peer));
      }),
      *probe() {
        yield* send(rangeOf(yield* read({ outbox: { peer, after: 0, limit: 0 } }), peer));
        student.tell(node, 'sends a probe', 'hands a probe to the broker.');
      },
      setTimer: taking('setTimer(ms), with 50 to 5000 ms', timerArguments, function* (afterMs) {
        node.notes = { ...node.notes, timers: 1 };
        student.tell(node, `sets the timer`, `sets the timer to ${afterMs} ms.`);
        yield* schedule({ type: 'probe', peer }, Math.round(afterMs));
      }),
    };
    yield* student.handle(node, name, args, effects, () => {
      if (!node.notes?.timers) student.tell(node, 'no timer is set', `has no timer set when your ${name} returns.`);
    });
  }

  return {
    *relay(node, peer) {
      if (carries(node, peer)) yield* run(node, peer, 'looks at its outbox', 'onEnqueued');
      else yield* productionHandlers.relay(node, peer);
    },
    *probe(node, peer) {
      if (!carries(node, peer)) return yield* productionHandlers.probe(node, peer);
      // The production code sets the same timer, and the student's code hears only of its own.
      if (!node.notes?.timers) return;
      node.notes = { ...node.notes, timers: 0 };
      yield* run(node, peer, 'sees the timer run out', 'onTimer');
    },
    *answered(node, answer) {
      const { from: peer, processed } = answer;
      if (!isStudents(node, peer)) return yield* productionHandlers.answered(node, answer);
      const sender = senderTo(node, peer);
      const starting = sender.state === 'probing';
      sender.state = 'streaming';
      sender.silentMs = 0;
      yield* run(node, peer, `hears that Bank ${peer}'s NQ is ${processed.seq}`, 'onAnswer', processed.seq);
      if (starting) yield* schedule({ type: 'relay', peer });
    },
  };
}
