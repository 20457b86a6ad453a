import { X } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './button.tsx';

interface CaptionProps {
  readonly failed: boolean;
  readonly heading: ComponentChildren;
  readonly sentence: ComponentChildren;
  readonly buttons: ComponentChildren;
  readonly closeLabel: string;
  readonly onClose: () => void;
  /** The arrow keys ask for one step back or forward. */
  readonly onMove: (by: 1 | -1) => void;
  readonly children?: ComponentChildren;
}

/** A selector for the control that opened a caption. It is looked up afresh, since it may have been drawn anew. */
let opener: string | undefined;
let takesFocus = false;

/** The caption that this control is about to open takes the focus, and gives it back when it closes. */
export function opensCaption(selector: string): void {
  [opener, takesFocus] = [selector, true];
}

/** The words above the picture in a chapter or a replay. Escape closes it. */
export function Caption(props: CaptionProps): JSX.Element {
  const { failed, heading, sentence, buttons, closeLabel, onClose, onMove, children } = props;
  const caption = useRef<HTMLDivElement>(null);
  const hadFocus = caption.current?.contains(document.activeElement);

  // Buttons come and go as the run moves on.
  useLayoutEffect(() => {
    if (takesFocus || (hadFocus && document.activeElement === document.body)) {
      const usable = [...(caption.current?.querySelectorAll<HTMLElement>('button:not([aria-disabled="true"])') ?? [])];
      (usable.find((button) => button.matches('.primary')) ?? usable[0])?.focus({ preventScroll: true });
    }
    // On a small screen, what opened it may be far below the picture.
    if (takesFocus) caption.current?.parentElement?.scrollIntoView({ block: 'nearest' });
    takesFocus = false;
  });
  useLayoutEffect(() => {
    const onKey = ({ key, target, altKey, metaKey }: KeyboardEvent): void => {
      if (key === 'Escape' && !document.querySelector(':popover-open, .meaning')) onClose();
      // Sliders and radio buttons answer the arrow keys by themselves, and with Alt those are the browser's own.
      if (altKey || metaKey || (target instanceof HTMLInputElement && /range|radio/.test(target.type))) return;
      if (key === 'ArrowLeft' || key === 'ArrowRight') onMove(key === 'ArrowLeft' ? -1 : 1);
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [onClose, onMove]);
  useEffect(() => () => void setTimeout(returnFocus), []);

  return (
    <div ref={caption} class={failed ? 'caption failed' : 'caption'}>
      <div aria-live="polite">
        <p class="heading">{heading}</p>
        <p class="sentence">{sentence}</p>
      </div>
      <div class="buttons">
        {buttons}
        <Button label={closeLabel} onPress={onClose}>
          <X />
        </Button>
      </div>
      {children}
    </div>
  );
}

function returnFocus(): void {
  if (opener && document.activeElement === document.body) document.querySelector<HTMLElement>(opener)?.focus();
}
