import { signal } from '@preact/signals';
import type { ReplayedTrace } from './trace-schema.ts';

export interface Replay {
  readonly title: string;
  readonly trace: ReplayedTrace;
  /** It moves on by itself. */
  readonly playing?: boolean | undefined;
  readonly onClose: () => void;
}

/** The run that is on show in place of the network, if any. */
export const replay = signal<Replay>();

// Whoever opens a replay gives it an entry in the browser's history, so Back closes it. So does following a link.
addEventListener('popstate', () => {
  replay.value = undefined;
});
