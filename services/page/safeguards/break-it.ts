import { signal } from '@preact/signals';
import { formatCount } from '../../../shared/client/figures.ts';
import { type Safeguard, safeguards } from '../../../shared/programs/safeguards.ts';
import { runWithout, shortestFailure } from '../../../shared/programs/shortest-failure.ts';
import type { Failure } from '../../../shared/sim/replay.ts';
import { noteInAddress } from '../address.ts';
import { removed } from '../connection/simulated-source.ts';
import { type Replay, replay } from '../replay/replay.ts';

/** The run on show, and the safeguards that were missing when the explorer found it. */
export const run = signal<{ readonly foundWithout: readonly Safeguard[]; readonly failure: Failure }>();

/** What the last search came to, if it found nothing to show. */
export const allClear = signal<string>();

export function breakIt(): void {
  search(removed.value);
  showRun({ playing: true });
}

/** A link names the safeguards, and the explorer finds the same run again. */
export function followLink(link: URLSearchParams): void {
  const named = (part: string): Safeguard[] =>
    safeguards.filter((safeguard) => link.get(part)?.split(',').includes(safeguard));
  if (named('run').length === 0) throw new Error(`This link names no safeguard. They are ${safeguards.join(', ')}.`);
  removed.value = link.has('without') ? named('without') : named('run');
  search(named('run'));
  showRun({ step: Math.trunc(Number(link.get('step'))) || 0 });
}

/** With a run on show, the same run is played again on the handlers as they now are. */
export function setRemoved(safeguard: Safeguard, isRemoved: boolean): void {
  removed.value = safeguards.filter((other) => (other === safeguard ? isRemoved : removed.value.includes(other)));
  allClear.value = undefined;
  showRun({ playing: true });
}

function search(foundWithout: readonly Safeguard[]): void {
  const { states, failure } = shortestFailure(foundWithout);
  run.value = failure && { foundWithout, failure };
  allClear.value = failure
    ? undefined
    : `The explorer tried one transfer with every crash, lost job and double click: ${formatCount(states)} states, and none is wrong. Remove a safeguard, and try again.`;
}

function showRun(start: Pick<Replay, 'step' | 'playing'>): void {
  if (!run.value) return;
  const { foundWithout, failure } = run.value;
  const trace = runWithout(removed.value, failure);
  const link = (step: number): string =>
    `run=${foundWithout}&without=${removed.value}${step > 0 ? `&step=${step}` : ''}`;
  const found = String(foundWithout) === String(removed.value);
  noteInAddress(link(0));
  replay.value = {
    ...start,
    title: found ? 'The shortest failure' : trace.violation ? 'The same run still fails' : 'The same run holds',
    trace,
    onStep: (step) => noteInAddress(link(step)),
    onClose: () => {
      run.value = undefined;
      noteInAddress('');
    },
  };
}
