import { signal } from '@preact/signals';
import type { JournalEntry } from '../../../shared/api/live.ts';
import { type Pace, travelMs } from '../../../shared/control/pace.ts';
import { type Mark, marksOf } from '../picture/marks.ts';

/** At full speed a range has landed before it can be drawn. Its flight is a short afterimage. */
const afterimageMs = 600;
const shownForMs = { applied: 900, posted: 2_500, misdelivered: 2_500, skipped: 4_000, died: 5_000, crashed: 5_000 };

export const marks = signal<readonly Mark[]>([]);

/** Puts events on the picture, and takes each off again once it is over. */
export function markEvents(events: readonly JournalEntry[], pace: Pace, busy: boolean): void {
  for (const mark of events.flatMap((event) => marksOf(event, event.id, pace === 'normal' ? afterimageMs : travelMs))) {
    // Under load every figure changes all the time, and pointing at each would say nothing.
    if (busy && (mark.kind === 'applied' || mark.kind === 'posted')) continue;
    const stays = (other: Mark): boolean =>
      other.kind === 'crossing' || other.kind !== mark.kind || other.on !== mark.on;
    marks.value = [...marks.value.filter(stays), mark];
    const takeOff = (): void => {
      marks.value = marks.value.filter((other) => other !== mark);
    };
    setTimeout(takeOff, mark.kind === 'crossing' ? mark.travelMs : shownForMs[mark.kind]);
  }
}
