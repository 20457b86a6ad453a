import { signal } from '@preact/signals';
import type { ReplayedTrace } from './trace-schema.ts';

export interface Replay {
  readonly title: string;
  readonly trace: ReplayedTrace;
  /** It starts at this step. Otherwise, at the beginning. */
  readonly step?: number | undefined;
  /** It moves on by itself. */
  readonly playing?: boolean | undefined;
  readonly onStep?: (step: number) => void;
  readonly onClose?: () => void;
}

/** The run that is on show in place of the network, if any. */
export const replay = signal<Replay>();

// A link leads away from it.
addEventListener('hashchange', () => {
  replay.value = undefined;
});
