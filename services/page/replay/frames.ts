import type { Picture, Totals } from '../../../shared/api/live.ts';
import { pictureOf } from '../../../shared/live/snapshot-picture.ts';
import { type Mark, marksOf } from '../picture/marks.ts';
import type { ReplayedTrace } from './trace-schema.ts';

const travelMs = 400;

export interface Frame {
  readonly picture: Picture;
  readonly marks: readonly Mark[];
  readonly totals: Totals;
}

/** The network after `step` steps of a trace, in the shape that the live stream has. */
export function frameAt(trace: ReplayedTrace, step: number): Frame {
  const { state = trace.start, events = [] } = trace.steps[step - 1] ?? {};
  const { balances, unprocessed, opening } = state.totals;
  const wrongAt = trace.steps.findIndex(({ violates }) => violates) + 1 || trace.steps.length;
  const violation = step >= wrongAt && trace.violation;
  const outcome = (message: string): string[] =>
    step < trace.steps.length
      ? [`It goes wrong at step ${wrongAt}. In the end: ${message}`]
      : [message, ...trace.damage.filter((line) => !message.includes(line))];
  // Traces keep only the numbers of what waits, and the events that enqueued it say what it is.
  const enqueued = trace.steps.flatMap(({ events = [] }) =>
    events.flatMap((event) => ('enqueued' in event ? event.enqueued : [])),
  );
  const messagesOf = (name: string): Picture['queues'][number]['messages'] =>
    enqueued.flatMap(({ queue, messages }) => (queue === name ? messages : []));
  return {
    picture: pictureOf(trace.nodes, state, messagesOf),
    marks: events.flatMap((event, index) => marksOf(event, `${step} ${index}`, travelMs)),
    totals: {
      balances,
      inMessages: unprocessed,
      opening,
      // A run that ends badly may have gone wrong long before any check showed it.
      verdict: violation ? 'fails' : trace.violation || trace.damage.length > 0 ? 'unknown' : 'passes',
      findings: violation ? outcome(violation.message) : [],
      unchecked: 0,
    },
  };
}

/** The accounts that the run changes or its verdict names. None of them may be folded away. */
export function keyAccountsOf({ start, steps, violation, damage }: ReplayedTrace): string[] {
  const words = new Set([violation?.message, ...damage].join(' ').split(/[,;]?\s+|\.$|\.\s/));
  const opening = new Map(start.accounts.map(({ id, balance }) => [id, balance]));
  const accounts = [start, ...steps.map(({ state }) => state)].flatMap((state) => state.accounts);
  return [
    ...new Set(accounts.filter(({ id, balance }) => words.has(id) || opening.get(id) !== balance).map(({ id }) => id)),
  ];
}
