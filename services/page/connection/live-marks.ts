import { signal } from '@preact/signals';
import type { JournalLine } from '../../../shared/api/live.ts';
import { type Pace, travelMs } from '../../../shared/control/pace.ts';
import { type Mark, marksOf, marksOn } from '../picture/marks.ts';

/**
 * At full speed, messages arrive before they can be drawn, so the picture shows them travelling for this long
 * afterwards.
 */
const afterimageMs = 600;
const shownForMs = { applied: 900, posted: 2_500, misdelivered: 2_500, skipped: 4_000, died: 5_000, crashed: 5_000 };
const sweepEveryMs = 150;
const maxFlightsOnQueue = 3;

export const marks = signal<readonly (Mark & { readonly untilMs: number })[]>([]);

// One timer for all. With one for each mark, a slow browser falls ever further behind, and so do its other timers.
setInterval(() => {
  const lasting = marks.value.filter(({ untilMs }) => untilMs > performance.now());
  if (lasting.length < marks.value.length) marks.value = lasting;
}, sweepEveryMs);

/** Puts events on the picture for a while. A new mark takes the place of the oldest of its kind on the same thing. */
export function markEvents(events: readonly JournalLine[], pace: Pace, busy: boolean): void {
  for (const mark of events.flatMap((event) => marksOf(event, event.id, pace === 'normal' ? afterimageMs : travelMs))) {
    // Under load every figure changes all the time, and pointing at each would say nothing.
    if (busy && (mark.kind === 'applied' || mark.kind === 'posted')) continue;
    const [room, forMs] = mark.kind === 'crossing' ? [maxFlightsOnQueue, mark.travelMs] : [1, shownForMs[mark.kind]];
    const replaced = marksOn(marks.value, mark.kind, mark.on).at(-room);
    marks.value = [
      ...marks.value.filter((other) => other !== replaced),
      { ...mark, untilMs: performance.now() + forMs },
    ];
  }
}
