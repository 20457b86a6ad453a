import { batch, computed, effect, signal } from '@preact/signals';
import type { Controls, Measurement, Picture, PicturedNode, Totals, Update } from '../../../shared/api/live.ts';
import { changesBetween, type Happening } from '../picture/happenings.ts';
import { token } from './api.ts';
import { recordHappenings } from './history.ts';
import { markHappenings } from './live-marks.ts';
import { type Connection, followStream } from './stream.ts';

export const chartedSeconds = 120;

export const connection = signal<Connection>('connecting');
export const picture = signal<Picture>();
export const totals = signal<Totals>();
export const controls = signal<Controls>();
export const measurements = signal<readonly Measurement[]>([]);
export const sampled = signal(false);

const hidden = signal(document.hidden);

/** A tab that nobody sees costs the network nothing, unless it is what keeps a tour or a held network in place. */
const wanted = computed(() => !hidden.value || (controls.value?.pace ?? 'normal') !== 'normal');

/** Whether a request to this node stands a chance. */
export function answers(isIt: (node: PicturedNode) => boolean): boolean {
  const node = picture.value?.nodes.find(isIt);
  return connection.value === 'live' && (!node || (node.state === 'running' && !node.unreadable));
}

export function connect(): void {
  document.addEventListener('visibilitychange', () => {
    hidden.value = document.hidden;
  });
  effect(() => {
    if (!wanted.value) return undefined;
    // What changed while nobody looked did not happen just now.
    let last: Picture | undefined;
    return followStream(token.value, {
      connection(state: Connection): void {
        connection.value = state;
        last = undefined;
      },
      update(update: Update): void {
        const changes = last && update.picture ? changesBetween(last, update.picture) : [];
        batch(() => receive(update, [...(update.happenings ?? []), ...changes]));
        last = update.picture ?? last;
      },
    });
  });
}

function receive(update: Update, happenings: readonly Happening[]): void {
  if (update.picture) picture.value = update.picture;
  if (update.totals) totals.value = update.totals;
  if (update.controls) controls.value = update.controls;
  if (update.sampled !== undefined) sampled.value = update.sampled;
  if (update.measurement) measurements.value = [...measurements.value, update.measurement].slice(-chartedSeconds);
  if (!picture.value) return;
  // Under load every figure changes all the time, and pointing at each would say nothing.
  const telling = sampled.value ? happenings.filter(({ type }) => type !== 'applied' && type !== 'posted') : happenings;
  markHappenings(telling, picture.value, controls.value?.pace ?? 'normal');
  recordHappenings(happenings, picture.value);
}
