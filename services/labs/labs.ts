import { noSuch } from '../../shared/api/suggest.ts';
import { UsageError } from '../../shared/model/errors.ts';

/** In a student's folder: the one file that is run, and the one that says which lab it is. */
export const solutionFile = 'solution.ts';
export const markerFile = 'lab.json';

/** The course, in order. A lab's handout, starter and checks are in `simulated/course/<id>`. */
export const labs = [
  { id: 'idempotency', title: 'Idempotent requests', types: ['transactions', 'submit'] },
  { id: 'outbox', title: 'The atomic outbox', types: ['transactions', 'submit', 'publish'] },
  { id: 'apply-once', title: 'Apply once, with NQ', types: ['transactions', 'receive'] },
  { id: 'ordering', title: 'Order, gaps and a second worker', types: ['transactions', 'receive'] },
  { id: 'relay', title: 'A relay that survives losing the broker', types: ['relay'] },
  { id: 'holding', title: 'Holding accounts', types: ['steps', 'holding'] },
  { id: 'returns', title: 'Returns', types: ['steps', 'returns'] },
  { id: 'atm', title: 'The partitioned ATM and its penalty', types: ['atm'] },
] as const;

/** The labs that follow, whose solutions are ordinary programs. Their material is in `sql/course/<id>`. */
export const programLabs = [
  { id: 'wallet', title: 'The idempotent wallet' },
  { id: 'bank', title: 'A bank, under READ COMMITTED' },
  { id: 'clearing', title: 'The project: your own clearing network' },
] as const;

export const languages = ['typescript', 'python', 'java'] as const;
export type Language = (typeof languages)[number];

export type Lab = (typeof labs)[number];
export type LabId = Lab['id'];

/** By its id or its number. */
export function findLab(typed: string): Lab {
  const lab = labs.find(({ id }, index) => id === typed || String(index + 1) === typed);
  if (lab) return lab;
  if (programLabs.some(({ id }) => id === typed))
    throw new UsageError(`The lab ${typed} is a program of its own. Start it with: queuebank lab run DIR`);
  const ids = labs.map(({ id }) => id);
  throw new UsageError(noSuch('lab', typed, ids));
}
