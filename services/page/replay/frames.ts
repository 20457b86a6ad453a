import type { Picture, PicturedAccount, Totals } from '../../../shared/api/live.ts';
import { changesBetween, type Happening } from '../picture/happenings.ts';
import type { Mark } from '../picture/marks.ts';
import type { ReplayedTrace } from './trace-schema.ts';

type Snapshot = ReplayedTrace['start'];

const travelMs = 400;

export interface Frame {
  readonly picture: Picture;
  readonly marks: readonly Mark[];
  readonly totals: Totals;
}

/** The network after `step` steps of a trace, in the shape that the live stream has. */
export function frameAt(trace: ReplayedTrace, step: number): Frame {
  const snapshotAt = (index: number): Snapshot => trace.steps[index - 1]?.state ?? trace.start;
  const snapshot = snapshotAt(step);
  const picture = pictureOf(trace, snapshot);
  const before = snapshotAt(step - 1);
  const delivered = trace.steps[step - 1]?.kind === 'deliver' ? packetsGone(before, snapshot) : [];
  const happenings: Happening[] = [
    ...changesBetween(pictureOf(trace, before), picture),
    ...delivered.map((packet) => ({ type: 'delivered' as const, ...packet })),
    ...snapshot.packets.map((packet) => ({ type: 'sent' as const, ...packet })),
  ];

  const violatedAt = trace.steps.findIndex(({ violates }) => violates) + 1 || trace.steps.length;
  const violation = step >= violatedAt ? trace.violation : null;
  const { balances, unprocessed, opening } = snapshot.totals;
  return {
    picture,
    marks: happenings.map((happening, index) => ({ id: `${step} ${index}`, happening, travelMs })),
    totals: {
      balances,
      inMessages: unprocessed,
      opening,
      // A run that ends badly may have gone wrong long before any check showed it.
      verdict: violation ? 'fails' : trace.violation ? 'unknown' : 'passes',
      findings: violation
        ? [
            violation.message,
            ...(step === trace.steps.length ? trace.damage.filter((line) => !violation.message.includes(line)) : []),
          ]
        : [],
      unchecked: 0,
    },
  };
}

function packetsGone(before: Snapshot, after: Snapshot): Snapshot['packets'] {
  const gone = [...before.packets];
  for (const packet of after.packets) {
    const index = gone.findIndex((other) => JSON.stringify(other) === JSON.stringify(packet));
    if (index >= 0) gone.splice(index, 1);
  }
  return gone;
}

function pictureOf(trace: ReplayedTrace, { nodes, accounts, queues }: Snapshot): Picture {
  // Internal accounts are `NODE:purpose`, except the two holding accounts, which are listed in this order.
  const holding = accounts.filter(({ id, internal }) => internal && !id.includes(':')).map(({ id }) => id);
  const purposeOf = (id: string): PicturedAccount['purpose'] =>
    (['requested', 'confirmed'] as const)[holding.indexOf(id)] ??
    (['income', 'approved', 'cash'] as const).find((purpose) => id.endsWith(`:${purpose}`)) ??
    null;
  return {
    nodes: trace.nodes.map(({ id, role }) => {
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
      .map((queue) => ({ ...queue, halted: queue.halted || null, misdeliveries: [], messages: [] })),
    brokerUp: true,
  };
}
