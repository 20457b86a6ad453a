import type { ComponentChildren, JSX } from 'preact';

interface Props {
  /** Beside `button`. */
  readonly class?: string;
  readonly label?: string;
  /** It does nothing now, but keeps its place and the keyboard's focus, which a disabled button would lose. */
  readonly idle?: boolean;
  readonly onPress: () => void;
  readonly children: ComponentChildren;
}

export function Button({ class: kind = '', label, idle, onPress, children }: Props): JSX.Element {
  return (
    <button
      type="button"
      class={`button ${kind}`}
      aria-label={label}
      aria-disabled={idle}
      onClick={() => idle || onPress()}
    >
      {children}
    </button>
  );
}
