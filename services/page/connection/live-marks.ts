import { signal } from '@preact/signals';
import type { Picture } from '../../../shared/api/live.ts';
import { type Pace, travelMs } from '../../../shared/model/pace.ts';
import { type Happening, messageOf, queueOf } from '../picture/happenings.ts';
import { type Mark, placeOf } from '../picture/marks.ts';

/** At full speed a range has landed before it can be drawn. Its flight is a short afterimage. */
const afterimageMs = 600;
const shownForMs: Partial<Record<Happening['type'], number>> = {
  applied: 900,
  skipped: 4_000,
  died: 5_000,
  crashed: 5_000,
};
const usuallyShownForMs = 2_500;

export const marks = signal<readonly Mark[]>([]);

let lastId = 0;

/** Puts happenings on the picture, and takes each off again once it is over. */
export function markHappenings(happenings: readonly Happening[], now: Picture, pace: Pace): void {
  let shown = marks.value;
  for (const happening of happenings) {
    shown = shown.filter((mark) => !supersedes(happening, mark.happening));
    if (!placeOf(happening)) continue;
    const crossingMs = pace === 'normal' ? afterimageMs : travelMs;
    const message = messageOf(happening, queueOf(happening, now));
    const mark: Mark = { id: ++lastId, happening, travelMs: crossingMs, message };
    shown = [...shown, mark];
    // A sent range stays in the broker for as long as nothing else becomes of it.
    if (happening.type === 'sent') continue;
    const lifetimeMs = happening.type === 'delivered' ? crossingMs : (shownForMs[happening.type] ?? usuallyShownForMs);
    setTimeout(() => {
      marks.value = marks.value.filter((other) => other !== mark);
    }, lifetimeMs);
  }
  marks.value = shown.filter(
    ({ happening }) => happening.type !== 'sent' || (now.brokerUp && !isProcessed(happening, now)),
  );
}

function supersedes(later: Happening, earlier: Happening): boolean {
  if (earlier.type === 'delivered') return false;
  if (earlier.type === 'sent' && later.type === 'fault') return later.fault.type === 'wipe-broker';
  if (earlier.type === 'sent' && (later.type === 'delivered' || later.type === 'drop')) {
    return later.queue === earlier.queue && later.last >= earlier.last;
  }
  if (earlier.type === 'sent')
    return later.type === 'sent' && later.queue === earlier.queue && later.first <= earlier.first;
  return placeOf(later) === placeOf(earlier);
}

function isProcessed({ queue, last }: { queue: string; last: number }, picture: Picture): boolean {
  return picture.queues.some(({ name, nq }) => name === queue && nq >= last);
}
