import { computed, signal } from '@preact/signals';
import { formatCount } from '../../../shared/report/figures.ts';
import { type Safeguard, safeguards } from '../../../shared/safeguards/safeguards.ts';
import { runWithout, shortestFailure } from '../../../shared/safeguards/shortest-failure.ts';
import type { Failure } from '../../../shared/sim/replay.ts';
import { noteInAddress } from '../address.ts';
import { removed } from '../connection/simulated-source.ts';
import { type Replay, replay } from '../replay/replay.ts';

interface LessonRun {
  /** The safeguards that were missing when the explorer found it. */
  readonly foundWithout: readonly Safeguard[];
  readonly failure: Failure;
}

const runs = new WeakMap<Replay, LessonRun>();

/** The explorer's run, if that is what the replay on show is. */
export const run = computed(() => replay.value && runs.get(replay.value));

/** What the last search came to, if it found nothing to show. */
export const allClear = signal<string>();

export function breakIt(): void {
  showRun(search(removed.value), { playing: true });
}

/** A link names the safeguards, and the explorer finds the same run again. */
export function followLink(link: URLSearchParams): void {
  const named = (part: string): Safeguard[] =>
    safeguards.filter((safeguard) => link.get(part)?.split(',').includes(safeguard));
  if (named('run').length === 0) throw new Error(`This link names no safeguard. They are ${safeguards.join(', ')}.`);
  removed.value = link.has('without') ? named('without') : named('run');
  showRun(search(named('run')), { step: Math.trunc(Number(link.get('step'))) || 0 });
}

/** With a run on show, the same run is played again on the handlers as they now are. */
export function setRemoved(safeguard: Safeguard, isRemoved: boolean): void {
  removed.value = safeguards.filter((other) => (other === safeguard ? isRemoved : removed.value.includes(other)));
  allClear.value = undefined;
  showRun(run.value, { playing: true });
}

function search(foundWithout: readonly Safeguard[]): LessonRun | undefined {
  const { states, failure } = shortestFailure(foundWithout);
  allClear.value = failure
    ? undefined
    : `The explorer tried one transfer with every crash, lost job and double click: ${formatCount(states)} states, and none is wrong. Remove a safeguard, and try again.`;
  return failure && { foundWithout, failure };
}

function showRun(shown: LessonRun | undefined, start: Pick<Replay, 'step' | 'playing'>): void {
  if (!shown) return;
  const { foundWithout, failure } = shown;
  const trace = runWithout(removed.value, failure);
  const link = (step: number): string =>
    `run=${foundWithout}&without=${removed.value}${step > 0 ? `&step=${step}` : ''}`;
  const found = String(foundWithout) === String(removed.value);
  noteInAddress(link(0));
  const next: Replay = {
    ...start,
    title: found ? 'The shortest failure' : trace.violation ? 'The same run still fails' : 'The same run holds',
    trace,
    onStep: (step) => noteInAddress(link(step)),
    onClose: () => noteInAddress(''),
  };
  runs.set(next, shown);
  replay.value = next;
}
