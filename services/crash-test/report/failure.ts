import type { Row, Sequence } from '../../../shared/report/diagrams/sequence.ts';
import { numbered } from '../../../shared/report/diagrams/text.ts';
import { shorten } from '../../../shared/report/figures.ts';
import type { CheckedCrashTest, CrashFault } from '../definition/definition.ts';
import { type InjectionPoint, spellReplay } from '../engine/run/injection-point.ts';
import { isStep, type JournalEntry } from '../engine/run/journal.ts';
import type { RunRecord } from '../engine/run/run-plan.ts';
import type { StepProfile, WorkerRequest } from '../engine/run/step-profile.ts';
import { callerPeer, labelOf } from '../engine/run/work-feed.ts';
import { adviceFor, effectBeforeFault } from './advice.ts';

export interface CrashFailure {
  /** The last of the run's faults, or `none` for a bug that needs no fault. */
  readonly fault: CrashFault | 'none';
  /** List this under `accept` to let the test pass in spite of this failure. */
  readonly id: string;
  /** One sentence: what happened, and what is wrong. */
  readonly message: string;
  /** What led there, with the worker's own statements. */
  readonly steps: readonly string[];
  /** The indexes of the steps that are injected faults. */
  readonly faultSteps: readonly number[];
  /** The rows that differ. */
  readonly rows: readonly string[];
  /** It is empty where the run does not show the cause. */
  readonly cure: string;
  /** What the worker printed last, if its work was left unfinished. */
  readonly output: readonly string[];
  /** Give this as `replay` to make just this run again. It is empty if the run had no fault. */
  readonly run: string;
  readonly diagram: Sequence;
}

/** What happened in a run that failed, as groups of lines: the headline, the steps, the rows and the worker's output. */
export function failureLines({ message, steps, rows, output }: Omit<CrashFailure, 'diagram'>): string[][] {
  return [[message], numbered(steps), rows.map((row) => `  ${row}`), output.map((words) => `  | ${words}`)];
}

/** How many entries are shown before the first fault, and after it. */
const shown = { before: 25, after: 120 };

/** The fault, the step at which it landed and the tables that it damaged, as in `kill:85aa2ee8:accounts`. */
export function failureId({ points, mismatch }: RunRecord): string {
  const faults = points.map(({ fault, way, step }) => `${fault}:${step?.name ?? way}`).join('/');
  const tables = mismatch?.differences
    .map(({ table }) => table)
    .sort()
    .join('+');
  return `${faults || 'none:none'}:${tables || (mismatch ? 'expect' : 'unfinished')}`;
}

export function describeFailure(record: RunRecord, test: CheckedCrashTest, profile: StepProfile): CrashFailure {
  const { points, mismatch, unfinished, failedJob, lastOutput, recoveryMs } = record;
  const causes =
    points.map((point) => describePoint(point, record, test, profile)).join('; then ') || 'with no fault at all';
  const damage = [mismatch?.summary, unfinished ?? failedJob].filter(Boolean).join('; ');
  const message = `${causes.charAt(0).toUpperCase()}${causes.slice(1)}: ${damage}.`;
  const entries = entriesToShow(record, profile);
  const diagram = diagramOf(entries, message, test);
  return {
    fault: points.at(-1)?.fault ?? 'none',
    id: failureId(record),
    message,
    steps: diagram.rows.map(({ step }) => step.text),
    faultSteps: diagram.rows.flatMap(({ step }, index) => (step.kind === 'fault' ? index : [])),
    rows: mismatch?.rows ?? [],
    cure: adviceFor(record, profile),
    output: unfinished ? lastOutput : [],
    run:
      points.length === 0
        ? ''
        : spellReplay({ points, polls: [...profile.pollsForWork], jumps: record.ending.jumpsMs.length, recoveryMs }),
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
  if (point.way === 'subscribers') return `the connection that waits for notifications ended before ${mention(at)}`;
  if (point.fault === 'cut') return `the connection ended before ${mention(at)}`;
  if (point.fault === 'lost-answer') return `the answer to ${mention(at)} was lost`;
  if (point.fault === 'wipe-broker') return `Redis was wiped after ${mention(at)}`;
  if (point.fault === 'error')
    return `${mention(at)} ${point.way === 'throttle' ? 'got 429' : at.wire === 'http' ? 'got 500' : 'failed'}`;
  if (point.fault === 'outage') return `${mention(at)} kept failing for a while`;
  if (point.way === 'slow') return `${who}sent SIGTERM, while ${mention(at)} took longer than the grace period`;
  if (point.fault === 'sigterm') return `${who}sent SIGTERM just before ${mention(at)}`;
  const meanwhile = injection.hold?.passedTime ? 'time passed and ' : '';
  if (point.fault === 'delay') {
    const others = point.way === 'next' ? `${labelOf(work, point.item + 1)} came` : 'the rest went on';
    return `${who}held before ${mention(at)}, while ${meanwhile}${others}`;
  }
  if (point.fault === 'rival') {
    const moment = point.way.startsWith('inside') ? `between ${mention(at)} and its commit` : `before ${mention(at)}`;
    return `${who}held ${moment}, while ${meanwhile}a second worker took ${/^(same|inside)$/.test(point.way) ? 'the same' : 'other'} work`;
  }
  if (point.way === 'after') return `${who}killed just after ${mention(at)}`;

  const commits = [...profile.effects.keys()].filter((name) =>
    record.steps.some((step) => step.name === name && isOwnCommit(step)),
  );
  const previous = effectBeforeFault(record, profile);
  if (!previous || record.injected.at(-1) !== injection) return `${who}killed before ${mention(at)}`;
  if (isOwnCommit(previous) && isOwnCommit(at)) {
    return `${who}killed after ${commits.length > 2 ? 'one COMMIT, before the next' : 'the first of two COMMITs'}`;
  }
  return `${who}killed after ${mention(previous)}, before ${mention(at)}`;
}

const isOwnCommit = ({ action, role }: WorkerRequest): boolean => role === 'own' && action === 'commit';

function mention({ mention, text, role }: WorkerRequest): string {
  return mention ?? (role === 'queue' ? "the queue's own bookkeeping" : `\`${shorten(withoutColumnList(text), 64)}\``);
}

/** An ORM lists every column, which would push the table, the WHERE and the FOR UPDATE out of sight. */
function withoutColumnList(text: string): string {
  return text.length > 200 ? text.replace(/^(select) [\w\s.,"]{80,5000}? (from) /i, '$1 ... $2 ') : text;
}

/** The entries that the report shows: those near the fault, without polls and without what is sent only at start-up. */
function entriesToShow({ entries, injected }: RunRecord, profile: StepProfile): JournalEntry[] {
  const isTold = (entry: JournalEntry | undefined): boolean =>
    entry !== undefined && (!isStep(entry) || (profile.isStep(entry) && !profile.startUp.has(entry.name)));
  const unfolded = entries.filter((entry, index) => {
    if (!isStep(entry) || entry.role !== 'framing') return isTold(entry);
    // A BEGIN goes with what follows it, and a ROLLBACK with what came before.
    const isNeighbour = (other: JournalEntry): boolean =>
      isStep(other) && other.process === entry.process && other.peer === entry.peer;
    if (entry.action === 'begin') return isTold(entries.slice(index + 1, index + 50).find(isNeighbour));
    return entry.action === 'end' && isTold(entries.slice(Math.max(0, index - 50), index).findLast(isNeighbour));
  });
  const told = foldRepeats(unfolded);
  const fault = injected[0] ? told.indexOf(entries[injected[0].entry] as JournalEntry) : told.length - shown.after;
  const [from, to] = [Math.max(0, fault - shown.before), fault + shown.after];
  const gap = (count: number, which: string): JournalEntry[] =>
    count > 0 ? [{ kind: 'repair', where: '', text: `(${count} ${which} steps)` }] : [];
  return [...gap(from, 'earlier'), ...told.slice(from, to), ...gap(told.length - to, 'later')];
}

const longestRepeat = 12;

/** Where the same few entries come four times or more in a row, as retries do, shows them once and says how often. */
function foldRepeats(entries: readonly JournalEntry[]): JournalEntry[] {
  const texts = entries.map((entry) => (isStep(entry) ? `${entry.name} ${entry.result}` : entry.text));
  const roundsAt = (start: number, size: number): number => {
    let end = start + size;
    while (end < texts.length && texts[end] === texts[end - size]) end++;
    return Math.floor((end - start) / size);
  };
  const folded: JournalEntry[] = [];
  for (let start = 0; start < entries.length; ) {
    const size =
      Array.from({ length: longestRepeat }, (_, index) => index + 1).find((one) => roundsAt(start, one) >= 4) ?? 0;
    const rounds = size === 0 ? 1 : roundsAt(start, size);
    folded.push(...entries.slice(start, start + (size || 1)));
    const text = `(the last ${size === 1 ? 'step comes' : `${size} steps come`} ${rounds - 1} more times)`;
    if (size > 0) folded.push({ kind: 'repair', where: '', text });
    start += (size || 1) * rounds;
  }
  return folded;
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
    const request = `${shorten(withoutColumnList(entry.text), 200)}${result && `  -> ${result}`}`;
    const step = {
      kind: wire === 'caller' ? 'reply' : durable ? 'commit' : 'send',
      text: `${hasSeveralProcesses ? `[${process}] ` : ''}${entry.prefix}${request}`,
    } as const;
    return { number, step, from: columnOf(process), to: columnOf(peer), lines: [shorten(request, 130)] };
  });
  return { title, columns, rows };
}
