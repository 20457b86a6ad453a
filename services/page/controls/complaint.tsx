import { signal } from '@preact/signals';
import { X } from 'lucide-preact';
import type { JSX } from 'preact';
import { leavesOutcomeUnknown } from '../../../shared/client/errors.ts';
import { recoveries } from '../connection/live-state.ts';
import { Button } from './button.tsx';

const complaint = signal<{ readonly words: string; readonly untilRecovery: number | undefined }>();

/** For a control whose success shows in the picture: only its failure needs words. */
export function attempt(action: Promise<unknown>): void {
  const recoveriesBefore = recoveries.peek();
  complaint.value = undefined;
  action.catch((error: Error) => {
    complaint.value = {
      words: error.message,
      untilRecovery: leavesOutcomeUnknown(error) ? recoveriesBefore : undefined,
    };
  });
}

export function Complaint(): JSX.Element {
  const { words, untilRecovery = recoveries.value } = complaint.value ?? {};
  const dismiss = (): void => {
    complaint.value = undefined;
  };
  return (
    <div role="alert">
      {words && untilRecovery === recoveries.value && (
        <p class="notice bad complaint">
          {words}
          <Button class="bare" label="Dismiss" onPress={dismiss}>
            <X />
          </Button>
        </p>
      )}
    </div>
  );
}
