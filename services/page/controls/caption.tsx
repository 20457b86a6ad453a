import { X } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './button.tsx';

interface CaptionProps {
  readonly failed: boolean;
  readonly heading: ComponentChildren;
  readonly sentence: string;
  readonly remark?: string | null | undefined;
  readonly buttons: ComponentChildren;
  readonly closeLabel: string;
  readonly onClose: () => void;
  readonly children?: ComponentChildren;
}

/** A selector for the control that opened a caption. It is looked up afresh, since it may have been drawn anew. */
let opener: string | undefined;
let takesFocus = false;

/** The caption that this control is about to open takes the focus, and gives it back when it closes. */
export function opensCaption(selector: string): void {
  [opener, takesFocus] = [selector, true];
}

/** The words above the picture in a tour or a replay. Escape closes it. */
export function Caption(props: CaptionProps): JSX.Element {
  const { failed, heading, sentence, remark, buttons, closeLabel, onClose, children } = props;
  const caption = useRef<HTMLDivElement>(null);
  const hadFocus = caption.current?.contains(document.activeElement);

  // Buttons come and go as the story moves on.
  useLayoutEffect(() => {
    if (takesFocus || (hadFocus && document.activeElement === document.body)) {
      caption.current?.querySelector<HTMLElement>('button:not([aria-disabled="true"])')?.focus({ preventScroll: true });
    }
    // On a small screen, what opened it may be far below the picture.
    if (takesFocus) caption.current?.parentElement?.scrollIntoView({ block: 'nearest' });
    takesFocus = false;
  });
  useEffect(() => {
    const onKey = ({ key }: KeyboardEvent): void => {
      if (key === 'Escape' && !document.querySelector(':popover-open')) onClose();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [onClose]);
  useEffect(() => () => void setTimeout(returnFocus), []);

  return (
    <div ref={caption} class={failed ? 'caption failed' : 'caption'}>
      <div aria-live="polite">
        <p class="heading">{heading}</p>
        <p class="sentence">{sentence}</p>
        {remark && <p class="hint">{remark}</p>}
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
