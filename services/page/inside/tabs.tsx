import { signal } from '@preact/signals';
import type { ComponentChildren, JSX } from 'preact';
import { chooseView, showsEverything } from '../address.ts';
import { networkNumber } from '../connection/live-state.ts';

export const tab = signal<'journal' | 'outboxes' | 'statement' | 'timeline'>('journal');

/** The key whose timeline is on show, as typed. */
export const chosenKey = signal<string>();

networkNumber.subscribe(() => {
  chosenKey.value = undefined;
});

export function TimelineLink({
  to,
  children,
}: {
  readonly to: string;
  readonly children?: ComponentChildren;
}): JSX.Element {
  const show = (): void => {
    chosenKey.value = to;
    tab.value = 'timeline';
    if (!showsEverything.value) chooseView(true);
    // The link itself may go with its tab.
    requestAnimationFrame(() => document.querySelector<HTMLElement>('.inside')?.focus());
  };
  return (
    <button type="button" class="link" onClick={show}>
      {children ?? to}
    </button>
  );
}
