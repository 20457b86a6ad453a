import type { Books } from '../model/books.ts';
import type { Protocol } from '../model/effects.ts';
import type { Node } from '../model/node.ts';
import type { Standing, Transfer } from '../model/records.ts';
import type { World } from './world.ts';

/** The code under test. The simulator knows nothing else about the protocol. */
export interface Program {
  /** Called whenever a worker starts, so whatever it closes over is lost in a crash. */
  boot(): Protocol;
  /** The status that the API would report. Gets books that hold the transfer's steps. */
  standing(books: Books, transfer: Transfer): Standing;
  /** Whether an ATM knows that it is cut off. Only traces show this. */
  isCutOff?(node: Node): boolean;
  /** A further check of each run that has settled. It reports through `world.ledgers.violate`. */
  checkSettled?(world: World): void;
  /** Called for each new world, to add an observer with checks of its own. */
  watch?(world: World): void;
  /** How long a run may go without progress before it counts as stalled, if the usual time is too short. */
  readonly patienceMs?: number | undefined;
  /** Judge only how runs end, and handlers that fail: not each commit and reply on the way. */
  readonly onlyAtRest?: boolean;
}
