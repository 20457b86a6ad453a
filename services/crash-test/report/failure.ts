import type { Row, Sequence } from '../../../shared/report/diagrams/sequence.ts';
import { numbered } from '../../../shared/report/diagrams/text.ts';
import { shorten } from '../../../shared/report/figures.ts';
import type { CheckedCrashTest, CrashFault } from '../definition/definition.ts';
import { type InjectionPoint, spellPoints } from '../engine/run/injection-point.ts';
import { isStep, type JournalEntry } from '../engine/run/journal.ts';
import type { RunRecord } from '../engine/run/run-plan.ts';
import type { Step, StepProfile, WorkerRequest } from '../engine/run/step-profile.ts';
import { callerPeer, labelOf } from '../engine/run/work-feed.ts';

export interface CrashFailure {
  /** The last of the run's faults. */
  readonly fault: CrashFault;
  /** One sentence: what happened, and what is wrong. */
  readonly message: string;
  /** What led there, with the worker's own statements. */
  readonly steps: readonly string[];
  /** The indexes of the steps that are injected faults. */
  readonly faultSteps: readonly number[];
  /** The rows that differ. */
  readonly rows: readonly string[];
  readonly cure: string;
  /** What the worker printed last, if its work was left unfinished. */
  readonly output: readonly string[];
  /** Give this as `replay` to make just this run again. */
  readonly run: string;
  readonly diagram: Sequence;
}

/** What happened in a run that failed, as groups of lines: the headline, the steps, the rows and the worker's output. */
export function failureLines({ message, steps, rows, output }: Omit<CrashFailure, 'diagram'>): string[][] {
  return [[message], numbered(steps), rows.map((row) => `  ${row}`), output.map((words) => `  | ${words}`)];
}

/** How many entries are shown before the first fault, and after it. */
const shown = { before: 25, after: 45 };

export function describeFailure(record: RunRecord, test: CheckedCrashTest, profile: StepProfile): CrashFailure {
  const { points, mismatch, unfinished, failedJob, lastOutput } = record;
  const causes = points.map((point) => describePoint(point, record, test, profile)).join('; then ');
  const damage = [mismatch?.summary, unfinished ?? failedJob].filter(Boolean).join('; ');
  const message = `${causes.charAt(0).toUpperCase()}${causes.slice(1)}: ${damage}.`;
  const entries = entriesToShow(record, profile);
  const diagram = diagramOf(entries, message, test);
  return {
    fault: (points.at(-1) as InjectionPoint).fault,
    message,
    steps: diagram.rows.map(({ step }) => step.text),
    faultSteps: diagram.rows.flatMap(({ step }, index) => (step.kind === 'fault' ? index : [])),
    rows: mismatch?.rows ?? [],
    cure: cureFor(record, profile),
    output: unfinished ? lastOutput : [],
    run: spellPoints(points),
    diagram,
  };
}

function describePoint(
  point: InjectionPoint,
  record: RunRecord,
  { work, workers }: CheckedCrashTest,
  profile: StepProfile,
): string {
  const item = labelOf(work, point.item);
  const injection = record.injected.find((one) => one.point === point);
  if (!injection) {
    const swapped = `${labelOf(work, point.item + 1)} came before ${item}`;
    return (
      { again: `${item} came again`, swap: swapped, reverse: 'the work came in reverse' }[point.way as string] ??
      'the work came all at once'
    );
  }
  const { at } = injection;
  const who = Object.keys(workers).length > 1 || !(at.worker in workers) ? `${at.worker} was ` : '';
  if (point.fault === 'cut') return `the connection ended before ${mention(at)}`;
  if (point.fault === 'lost-answer') return `the answer to ${mention(at)} was lost`;
  if (point.fault === 'wipe-broker') return `Redis was wiped after ${mention(at)}`;
  if (point.fault === 'rival') {
    return `${who}stalled before ${mention(at)}, while a second took ${point.way === 'same' ? 'the same' : 'other'} work`;
  }
  if (point.way === 'after') return `${who}killed just after ${mention(at)}`;

  const commits = [...profile.effects.keys()].filter((name) =>
    record.steps.some((step) => step.name === name && isOwnCommit(step)),
  );
  const previous = effectBefore(record, profile);
  if (!previous || record.injected.at(-1) !== injection) return `${who}killed before ${mention(at)}`;
  if (isOwnCommit(previous) && isOwnCommit(at)) {
    return `${who}killed after ${commits.length > 2 ? 'one COMMIT, before the next' : 'the first of two COMMITs'}`;
  }
  return `${who}killed after ${mention(previous)}, before ${mention(at)}`;
}

const isOwnCommit = ({ action, role }: WorkerRequest): boolean => role === 'own' && action === 'commit';

function mention({ mention, text, role }: WorkerRequest): string {
  return mention ?? (role === 'queue' ? "the queue's own bookkeeping" : `\`${shorten(text, 64)}\``);
}

/** The last lasting effect, for the item in hand, of the worker that the last fault struck. */
function effectBefore({ injected, entries }: RunRecord, profile: StepProfile): Step | undefined {
  const injection = injected.at(-1);
  return entries
    .slice(0, injection?.entry ?? 0)
    .filter(isStep)
    .findLast(
      (step) =>
        step.durable &&
        step.role !== 'take' &&
        step.process === injection?.at.process &&
        step.item === injection.at.item &&
        profile.isStep(step),
    );
}

const cures = {
  mark: 'Store the mark that the work is done in the same transaction as its effect, under a unique key, and skip work whose mark is there.',
  outside:
    'Send an Idempotency-Key that is the same on every try, and record the work as done only after the call has succeeded.',
  outbox:
    'A database and a queue cannot commit together. Write the message to an outbox table in the transaction, relay it from there, and let its receiver skip repeats.',
  early:
    'The work was acknowledged before it was done. Await every write, and acknowledge or answer only after the COMMIT.',
  lost: 'Nothing delivered the work again. Have the queue keep a message until it is acknowledged, after the COMMIT, and bring back those of a dead worker. If it does, but later, raise timeout or give afterKill.',
  cut: 'Let an error fail the work, so that it is tried again, on a new connection. Take only a unique violation to mean "done already".',
  'lost-answer':
    'An error does not say that nothing happened. Neither undo nor repeat: try the whole work again, and let its mark decide.',
  rival:
    'A check holds only under a lock. Insert the mark first, under a unique key, or read with SELECT ... FOR UPDATE, in the transaction that acts.',
  reorder:
    'Work may come in any order. Keep a mark for each item, or refuse one that comes early so that it is tried again.',
  'wipe-broker': 'Keep each message in an outbox until its receiver confirms it, and send again what goes unconfirmed.',
};

function cureFor(record: RunRecord, profile: StepProfile): string {
  const { fault } = record.points.at(-1) as InjectionPoint;
  const injection = record.injected.at(-1);
  const previous = effectBefore(record, profile);
  const touchesOutside = record.mismatch?.kind === 'calls';
  if (touchesOutside && fault !== 'cut') return cures.outside;
  if (fault === 'duplicate' || !injection) return fault === 'duplicate' ? cures.mark : cures[fault as 'reorder'];
  if (fault !== 'kill') return cures[fault];
  if (previous?.role === 'queue') return previous.action === 'acknowledge' ? cures.early : cures.lost;
  const cameAgain = record.entries
    .slice(injection.entry)
    .some((entry) => isStep(entry) && entry.role === 'own' && profile.isStep(entry));
  if (!cameAgain && !previous) return cures.lost;
  const enqueues = [injection.at, previous].some((step) => step?.role === 'own' && step.action === 'enqueue');
  return enqueues ? cures.outbox : cures.mark;
}

/** The entries that the report shows: those near the fault, without polls and without what is sent only at start-up. */
function entriesToShow({ entries, injected }: RunRecord, profile: StepProfile): JournalEntry[] {
  const isTold = (entry: JournalEntry | undefined): boolean =>
    entry !== undefined && (!isStep(entry) || (profile.isStep(entry) && !profile.startUp.has(entry.name)));
  const told = entries.filter((entry, index) => {
    if (!isStep(entry) || entry.role !== 'framing') return isTold(entry);
    // A BEGIN goes with what follows it, and a ROLLBACK with what came before.
    const isNeighbour = (other: JournalEntry): boolean =>
      isStep(other) && other.process === entry.process && other.peer === entry.peer;
    if (entry.action === 'begin') return isTold(entries.slice(index + 1, index + 50).find(isNeighbour));
    return entry.action === 'end' && isTold(entries.slice(Math.max(0, index - 50), index).findLast(isNeighbour));
  });
  const fault = injected[0] ? told.indexOf(entries[injected[0].entry] as JournalEntry) : told.length - shown.after;
  const [from, to] = [Math.max(0, fault - shown.before), fault + shown.after];
  const gap = (count: number, which: string): JournalEntry[] =>
    count > 0 ? [{ kind: 'repair', where: '', text: `(${count} ${which} steps)` }] : [];
  return [...gap(from, 'earlier'), ...told.slice(from, to), ...gap(told.length - to, 'later')];
}

function diagramOf(
  entries: readonly JournalEntry[],
  title: string,
  { databases, workers }: CheckedCrashTest,
): Sequence {
  const nameOf = (peer: string): string =>
    peer in databases && Object.keys(databases).length === 1 ? 'PostgreSQL' : peer;
  const steps = entries.filter(isStep);
  const places = [
    ...steps.map(({ process }) => process),
    ...entries.map((entry) => (isStep(entry) ? entry.peer : entry.where)),
  ];
  const columns = [
    ...new Set([...places.filter((place) => place === callerPeer), ...places].filter(Boolean).map(nameOf)),
  ];
  const columnOf = (place: string): number => Math.max(0, columns.indexOf(nameOf(place)));
  const hasSeveralProcesses = new Set([...steps.map(({ process }) => process), ...Object.keys(workers)]).size > 1;

  const rows = entries.map((entry, index): Row => {
    const number = index + 1;
    if (!isStep(entry)) {
      const { kind, where, text } = entry;
      const step = { kind: kind === 'work' ? 'request' : kind, text: kind === 'fault' ? `** ${text}` : text } as const;
      return { number, step, from: columnOf(where), to: columnOf(where), lines: [shorten(text, 130)] };
    }
    const { process, peer, wire, result, durable } = entry;
    const request = `${shorten(entry.text, 200)}${result && `  -> ${result}`}`;
    const step = {
      kind: wire === 'caller' ? 'reply' : durable ? 'commit' : 'send',
      text: `${hasSeveralProcesses ? `[${process}] ` : ''}${entry.prefix}${request}`,
    } as const;
    return { number, step, from: columnOf(process), to: columnOf(peer), lines: [shorten(request, 130)] };
  });
  return { title, columns, rows };
}
