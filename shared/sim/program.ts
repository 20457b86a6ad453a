import type { Books } from '../model/books.ts';
import type { Protocol } from '../model/effects.ts';
import type { Node } from '../model/node.ts';
import type { Transfer, TransferStatus } from '../model/records.ts';

interface Standing {
  readonly status: TransferStatus;
  readonly reason: string | null;
}

/** The code under test. The simulator knows nothing else about the protocol. */
export interface Program {
  /** Called whenever a worker starts, so whatever it closes over is lost in a crash. */
  boot(): Protocol;
  /** The status that the API would report. Gets books that hold the transfer's steps. */
  standing(books: Books, transfer: Transfer): Standing;
  /** Whether an ATM knows that it is cut off. Only traces show this. */
  isCutOff?(node: Node): boolean;
}
