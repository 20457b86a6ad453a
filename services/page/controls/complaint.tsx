import { signal } from '@preact/signals';
import { X } from 'lucide-preact';
import type { JSX } from 'preact';

const complaint = signal<string>();

/** For a control whose success shows in the picture: only its failure needs words. */
export function attempt(action: Promise<unknown>): void {
  complaint.value = undefined;
  action.catch((error: Error) => {
    complaint.value = error.message;
  });
}

export function Complaint(): JSX.Element {
  const dismiss = (): void => {
    complaint.value = undefined;
  };
  return (
    <div role="alert">
      {complaint.value && (
        <p class="notice bad complaint">
          {complaint.value}
          <button type="button" class="button bare" aria-label="Dismiss" onClick={dismiss}>
            <X />
          </button>
        </p>
      )}
    </div>
  );
}
