import { signal } from '@preact/signals';
import type { Picture } from '../../../shared/api/live.ts';
import { describeFault } from '../../../shared/scenario/describe.ts';
import type { Happening } from '../picture/happenings.ts';
import { narrate } from '../picture/narrate.ts';

const maxKept = 60;

export interface Entry {
  readonly id: number;
  readonly atMs: number;
  readonly type: Happening['type'];
  readonly text: string;
}

/** Newest first. */
export const journal = signal<readonly Entry[]>([]);

/** What the charts mark. Oldest first. */
export const faultHistory = signal<readonly Entry[]>([]);

let lastId = 0;

export function recordHappenings(happenings: readonly Happening[], picture: Picture): void {
  for (const happening of happenings) {
    const entry = (text: string): Entry => ({ id: ++lastId, atMs: Date.now(), type: happening.type, text });
    const sentence = narrate(happening, picture);
    if (sentence) journal.value = [entry(sentence), ...journal.value].slice(0, maxKept);

    const fault = faultIn(happening);
    if (fault) faultHistory.value = [...faultHistory.value, entry(fault)].slice(-maxKept);
  }
}

function faultIn(happening: Happening): string | undefined {
  if (happening.type === 'crashed') return `${happening.node} crashed`;
  // Arming a crash point changes nothing until it fires.
  return happening.type === 'fault' && happening.fault.type !== 'crash-at' ? describeFault(happening.fault) : undefined;
}
