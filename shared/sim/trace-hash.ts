import type { Move } from './moves.ts';
import type { Happening } from './worker.ts';
import type { Observer } from './world.ts';

/** A 64-bit hash of a run's actions, their times and its ledger entries, to tell runs apart. It is not secure. */
export class TraceHash implements Observer {
  readonly #nowMs: () => number;
  #low = 0x811c9dc5 | 0;
  #high = 0x1b873593;

  constructor(nowMs: () => number = () => 0) {
    this.#nowMs = nowMs;
  }

  moved(move: Move): void {
    this.#addNumber(this.#nowMs());
    this.addText(move.type);
    if (!('node' in move)) return;
    this.addText(move.node);
    if ('serialQueue' in move) this.addText(move.serialQueue);
    else if ('kind' in move) this.addText(move.from);
  }

  happened(happening: Happening): void {
    if (happening.type !== 'committed') return;
    for (const { account, reference, amount } of happening.changes.entries) {
      this.addText(account);
      this.addText(reference);
      this.#addNumber(Number(BigInt.asIntN(32, amount)));
    }
  }

  addText(text: string): void {
    for (let index = 0; index < text.length; index++) this.#addNumber(text.charCodeAt(index));
  }

  get digest(): string {
    return [this.#high, this.#low].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('');
  }

  #addNumber(value: number): void {
    this.#low = Math.imul(this.#low ^ value, 0x01000193);
    this.#high = Math.imul(this.#high ^ (this.#high >>> 15), 0x2c1b3c6d) ^ this.#low;
  }
}
