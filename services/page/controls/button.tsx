import type { ComponentChildren, JSX } from 'preact';

interface ButtonProps {
  /** Beside `button`. */
  readonly class?: string;
  readonly label?: string;
  /** It does nothing now, but keeps its place and the keyboard's focus, which a disabled button would lose. */
  readonly idle?: boolean;
  /** It turns into its own opposite, so the second half of a double click would undo the first. */
  readonly toggles?: true;
  readonly onPress: () => void;
  readonly children: ComponentChildren;
}

export function Button({ class: kind = '', label, idle, toggles, onPress, children }: ButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={`button ${kind}`}
      aria-label={label}
      aria-disabled={idle}
      data-toggles={toggles}
      onClick={() => idle || onPress()}
    >
      {children}
    </button>
  );
}
