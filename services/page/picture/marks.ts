import type { PicturedMessage } from '../../../shared/api/live.ts';
import type { Happening } from './happenings.ts';

/** A happening, for as long as the picture shows it. */
export interface Mark {
  readonly id: number | string;
  readonly happening: Happening;
  /** How long a delivered range takes to cross. */
  readonly travelMs?: number;
  /** What a range of one message holds, if known. */
  readonly message?: PicturedMessage | undefined;
}

/** Where a happening is drawn. */
export function placeOf(happening: Happening): string | undefined {
  switch (happening.type) {
    case 'sent':
    case 'delivered':
    case 'applied':
    case 'skipped':
      return `${happening.type} ${happening.queue}`;
    case 'drop':
    case 'duplicate':
    case 'delay':
      return `misdelivered ${happening.queue}`;
    case 'posted':
      return `posted ${happening.account}`;
    case 'crashed':
    case 'died':
      return `${happening.type} ${happening.node}`;
    default:
      return undefined;
  }
}

export function marksAt(marks: readonly Mark[], place: string): Mark[] {
  return marks.filter(({ happening }) => placeOf(happening) === place);
}

/** The ranges that wait in the broker are drawn as one, from the lowest number to the highest. */
export function joinRanges(marks: readonly Mark[]): Mark | undefined {
  const ranges = marks.flatMap(({ happening }) => (happening.type === 'sent' ? [happening] : []));
  if (!marks[0] || !ranges[0] || ranges.length === 1) return marks[0];
  const first = Math.min(...ranges.map((range) => range.first));
  const last = Math.max(...ranges.map((range) => range.last));
  return { id: marks[0].id, happening: { ...ranges[0], first, last } };
}
