import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from '../controls/button.tsx';

/** Where each page that led here starts, after the newest. */
type PageCursors = readonly number[];

export interface Paging {
  /** Where the page on show starts. Undefined for the newest. */
  readonly cursor: number | undefined;
  readonly trail: PageCursors;
  readonly go: (trail: PageCursors) => void;
}

/** A place in a list, which goes back to the newest rows when another list is chosen. */
export function usePaging(list: string): Paging {
  const [place, setPlace] = useState<{ list: string; trail: PageCursors }>();
  const trail = place?.list === list ? place.trail : [];
  return { cursor: trail.at(-1), trail, go: (next) => setPlace({ list, trail: next }) };
}

export function Pager({
  paging,
  older,
}: {
  readonly paging: Paging;
  readonly older: number | null | undefined;
}): JSX.Element {
  const { trail, go } = paging;
  return (
    <span class="pager">
      <Button class="small" idle={trail.length === 0} onPress={() => go([])}>
        Newest
      </Button>
      <Button class="small" idle={trail.length === 0} onPress={() => go(trail.slice(0, -1))}>
        Newer
      </Button>
      <Button class="small" idle={!older} onPress={() => older && go([...trail, older])}>
        Older
      </Button>
    </span>
  );
}
