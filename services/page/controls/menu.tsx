import type { ComponentChildren, JSX } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';

interface MenuProps {
  readonly label: string;
  readonly class: string;
  readonly face: ComponentChildren;
  readonly children: (close: () => void) => ComponentChildren;
}

const widthRem = 21;
const marginPx = 8;

/** A button with a popover. The browser supplies Escape, light dismissal and the order of focus. */
export function Menu({ label, class: buttonClass, face, children }: MenuProps): JSX.Element {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const popover = useRef<HTMLDivElement>(null);
  const [place, setPlace] = useState<Record<string, string>>();

  const placeBesideButton = (): Record<string, string> | undefined => {
    const box = button.current?.getBoundingClientRect();
    if (!box) return undefined;
    const remPx = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
    const width = Math.min(widthRem * remPx, innerWidth - 2 * marginPx);
    const left = Math.max(marginPx, Math.min(box.left, innerWidth - width - 3 * marginPx));
    const below = innerHeight - box.bottom;
    const vertical: Record<string, string> =
      below >= box.top
        ? { top: `${box.bottom + 4}px`, maxHeight: `${below - marginPx}px` }
        : { bottom: `${innerHeight - box.top + 4}px`, maxHeight: `${box.top - marginPx}px` };
    return { left: `${left}px`, width: `${width}px`, ...vertical };
  };

  return (
    <>
      <button ref={button} type="button" class={buttonClass} popovertarget={id} aria-label={label}>
        {face}
      </button>
      <div
        ref={popover}
        id={id}
        class="menu"
        popover="auto"
        role="dialog"
        aria-label={label}
        style={place}
        onBeforeToggle={({ newState }) => {
          // The items go when the menu closes, and the focus would go with them.
          if (popover.current?.contains(document.activeElement)) button.current?.focus();
          setPlace(newState === 'open' ? placeBesideButton() : undefined);
        }}
      >
        {place && children(() => popover.current?.hidePopover())}
      </div>
    </>
  );
}
