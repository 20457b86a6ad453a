import type { JournalLine, Recap, Update } from '../api/live.ts';

export const chartedSeconds = 120;
export const maxJournalEntries = 500;

export const emptyRecap: Recap = { journal: [], measurements: [] };

/** The picture shows ranges on their way. To list them too would triple the journal. */
function isListed({ type }: JournalLine): boolean {
  return type !== 'sent' && type !== 'received' && type !== 'sampled';
}

/** The network and every page keep their recap by this one rule, so a page that opens later has the same. */
export function recapAfter(before: Recap, { recap, events = [], measurement }: Update): Recap {
  const { journal, measurements } = recap ?? before;
  const listed = events.filter(isListed);
  return {
    journal: listed.length > 0 ? [...journal, ...listed].slice(-maxJournalEntries) : journal,
    measurements: measurement ? [...measurements, measurement].slice(-chartedSeconds) : measurements,
  };
}
