import type { Picture, PicturedAccount } from '../api/live.ts';
import type { MessageView } from '../report/events.ts';
import type { Snapshot, Trace } from '../report/trace.ts';
import { joinSpans } from '../report/views.ts';

/** A simulated network at one moment, as the page draws it. `messagesOf` gives what is known of a queue's messages. */
export function pictureOf(
  roles: Trace['nodes'],
  { nodes, accounts, queues, packets }: Snapshot,
  messagesOf: (queue: string) => readonly MessageView[],
): Picture {
  // Internal accounts are `NODE:purpose`, except the two holding accounts, which are listed in this order.
  const holding = accounts.filter(({ id, internal }) => internal && !id.includes(':')).map(({ id }) => id);
  const purposeOf = (id: string): PicturedAccount['purpose'] =>
    (['requested', 'confirmed'] as const)[holding.indexOf(id)] ??
    (['income', 'approved', 'cash'] as const).find((purpose) => id.endsWith(`:${purpose}`)) ??
    null;
  return {
    nodes: roles.map(({ id, role }) => {
      const { up = true, cut = false, mode = null } = nodes.find((node) => node.id === id) ?? {};
      return {
        id,
        role,
        state: up ? 'running' : 'stopped',
        cut,
        crashAt: [],
        mode,
        unreadable: false,
        accounts: accounts
          .filter(({ bank }) => bank === id)
          .map((account) => ({ ...account, purpose: purposeOf(account.id) })),
        moreAccounts: false,
      };
    }),
    queues: queues
      .filter(({ from, to }) => from !== to)
      .map((queue) => {
        const messages = messagesOf(queue.name).filter(({ seq }) => seq <= queue.head);
        const ranges = packets
          .filter((packet) => packet.queue === queue.name)
          .map((packet) => ({ ...packet, messages }));
        return { ...queue, halted: queue.halted || null, misdeliveries: [], messages, inBroker: joinSpans(ranges) };
      }),
    brokerUp: true,
  };
}
