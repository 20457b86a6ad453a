import { batch, computed, effect, signal, untracked } from '@preact/signals';
import type { Controls, Picture, PicturedNode, Totals, Update } from '../../../shared/api/live.ts';
import { emptyRecap, recapAfter } from '../../../shared/live/recap.ts';
import { markEvents, marks } from './live-marks.ts';
import { type ConnectionState, type Source, setSource, source as shownSource } from './source.ts';

// What the network last said. The page works nothing out for itself, so every tab shows the same.

export const connection = signal<ConnectionState>('connecting');
export const picture = signal<Picture>();
export const totals = signal<Totals>();
export const totalsBehindSeconds = signal(0);
export const controls = signal<Controls>();
export const sampled = signal(false);
const recap = signal(emptyRecap);
export const journal = computed(() => recap.value.journal);
export const measurements = computed(() => recap.value.measurements);

/** Counts each time that the connection or a node has come back. An error from before then may no longer be true. */
export const recoveries = signal(0);

const hidden = signal(document.hidden);
document.addEventListener('visibilitychange', () => {
  hidden.value = document.hidden;
});

/** A hidden tab disconnects from the network, unless it must stay to let held messages through. */
const wanted = computed(() => !hidden.value || (controls.value?.pace ?? 'normal') !== 'normal');

function isAnswering({ state, unreadable }: PicturedNode): boolean {
  return state === 'running' && !unreadable;
}

/** Whether a request to this node stands a chance. */
export function answers(isIt: (node: PicturedNode) => boolean): boolean {
  const node = picture.value?.nodes.find(isIt);
  return connection.value === 'live' && (!node || isAnswering(node));
}

/** Changes with the first picture of a new source. What the page remembers of one network means nothing on the next. */
export const networkNumber = signal(0);

let pictured: Source | undefined;
let disconnect: (() => void) | undefined;

/** Shows this source's network, in place of any other. */
export function connect(source: Source): void {
  disconnect?.();
  // One simulated network gives way to the next within a frame. A real one must never be mistaken for it.
  if (!(source.isSimulated && shownSource?.isSimulated)) [picture.value, totals.value] = [undefined, undefined];
  setSource(source);
  marks.value = [];
  disconnect = effect(() => {
    if (!wanted.value) return undefined;
    return source.follow({
      connection(state: ConnectionState): void {
        if (state === 'live' && connection.peek() !== 'live') recoveries.value = recoveries.peek() + 1;
        connection.value = state;
      },
      update: receiveInFrames(source),
    });
  });
}

/** A slow browser draws less often, and does not fall behind. A hidden tab has no frames to wait for. */
function receiveInFrames(from: Source): (update: Update) => void {
  const waiting: Update[] = [];
  const takeAll = (): void => {
    for (const update of waiting.splice(0).filter(() => from === shownSource)) {
      if (update.picture && pictured !== from) networkNumber.value += 1;
      if (update.picture) pictured = from;
      receive(update);
    }
  };
  const draw = (): void => untracked(() => batch(takeAll));
  return (update) => {
    waiting.push(update);
    if (document.hidden) draw();
    else if (waiting.length === 1) requestAnimationFrame(draw);
  };
}

function receive(update: Update): void {
  const silent = picture.value?.nodes.filter((node) => !isAnswering(node)).map(({ id }) => id) ?? [];
  if (update.picture?.nodes.some((node) => silent.includes(node.id) && isAnswering(node))) recoveries.value += 1;
  picture.value = update.picture ?? picture.value;
  // The first update after a reconnection is complete, so an older audit verdict is dropped even if the update has
  // none.
  totals.value = update.totals ?? (update.recap ? undefined : totals.value);
  totalsBehindSeconds.value = update.totalsBehindSeconds ?? totalsBehindSeconds.value;
  controls.value = update.controls ?? controls.value;
  sampled.value = update.sampled ?? sampled.value;
  recap.value = recapAfter(recap.value, update);
  markEvents(update.events ?? [], controls.value?.pace ?? 'normal', sampled.value);
}
