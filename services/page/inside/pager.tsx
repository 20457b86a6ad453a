import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

/** A place in a list, which goes back to the newest rows when another list is chosen. */
export function useCursor(list: string): [number | undefined, (cursor: number | undefined) => void] {
  const [place, setPlace] = useState<{ list: string; cursor: number | undefined }>();
  return [place?.list === list ? place.cursor : undefined, (cursor) => setPlace({ list, cursor })];
}

interface Props {
  /** Where the page on show starts. Undefined for the newest. */
  readonly cursor: number | undefined;
  readonly older: number | null | undefined;
  readonly onChange: (cursor: number | undefined) => void;
}

export function Pager({ cursor, older, onChange }: Props): JSX.Element {
  return (
    <span class="pager">
      <button type="button" class="button small" disabled={cursor === undefined} onClick={() => onChange(undefined)}>
        Newest
      </button>
      <button type="button" class="button small" disabled={!older} onClick={() => onChange(older ?? undefined)}>
        Older
      </button>
    </span>
  );
}
