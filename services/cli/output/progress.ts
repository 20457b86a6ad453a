import { steadyNowMs } from '../../../shared/client/steady-now.ts';
import { printNote } from './print.ts';
import { terminalSafe } from './text.ts';

const redrawAfterMs = 80;
const barWidth = 24;

/** One line on stderr that is redrawn in place. It shows only on a terminal. */
export class ProgressLine {
  readonly #visible = process.stderr.isTTY === true && process.env.TERM !== 'dumb';
  readonly #logging: NodeJS.Timeout | undefined;
  #text = '';
  #drawnAtMs = 0;

  /** With `logEveryMs`, a line that cannot be redrawn is printed that often instead, until it is cleared. */
  constructor({ logEveryMs }: { readonly logEveryMs?: number } = {}) {
    if (logEveryMs && !this.#visible) this.#logging = setInterval(() => printNote(this.#text), logEveryMs);
  }

  update(text: string): void {
    this.#text = text;
    if (!this.#visible || steadyNowMs() - this.#drawnAtMs < redrawAfterMs) return;
    this.#drawnAtMs = steadyNowMs();
    // Cut the text to the terminal's width, because a line that has wrapped cannot be redrawn in place.
    process.stderr.write(`\r${terminalSafe(text).slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  }

  /** Erases the progress line. Call this before printing anything else. */
  clear(): void {
    clearInterval(this.#logging);
    if (this.#drawnAtMs > 0) process.stderr.write('\r\x1b[K');
    this.#drawnAtMs = 0;
  }
}

/** Draws a bar such as `[######------]  50%`. */
export function progressBar(done: number, total: number): string {
  const share = total > 0 ? Math.min(done / total, 1) : 1;
  const bar = '#'.repeat(Math.floor(share * barWidth)).padEnd(barWidth, '-');
  return `[${bar}] ${String(Math.floor(share * 100)).padStart(3)}%`;
}
