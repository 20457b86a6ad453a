import type { PicturedMessage } from '../../../shared/api/live.ts';
import type { Happening } from './happenings.ts';

/** A happening, for as long as the picture shows it. */
export interface Mark {
  readonly id: number;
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
