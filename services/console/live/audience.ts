import type { ServerResponse } from 'node:http';
import type { Update } from '../../../shared/api/live.ts';
import { Unavailable } from '../../../shared/runtime/unavailable.ts';

export const maxOpenStreams = 64;

/** A page this far behind is not reading. It is dropped, and may connect again. */
const maxUnsentBytes = 1024 * 1024;

/** Long enough for a page to reload without losing its slow motion or its tour. */
const emptyAfterMs = 3_000;

/** The parts of an update that a page needs only when they differ from the last, and a new page needs at once. */
const lasting = ['picture', 'totals', 'controls', 'sampled'] as const;

/** The open pages. All get the same lines, so a second page costs next to nothing. */
export class Audience {
  readonly #streams = new Set<ServerResponse>();
  readonly #told = new Map<(typeof lasting)[number], string>();
  readonly #gathered: (dispersed: AbortSignal) => void;
  #present: AbortController | undefined;
  #leaving: NodeJS.Timeout | undefined;

  /** `gathered` is called when a first page opens, with a signal for when the last has gone. */
  constructor(gathered: (dispersed: AbortSignal) => void) {
    this.#gathered = gathered;
  }

  get present(): boolean {
    return this.#present !== undefined;
  }

  /** `takeOver` is called only if there is room. */
  admit(takeOver: () => ServerResponse): void {
    if (this.#streams.size >= maxOpenStreams) {
      throw new Unavailable(`At most ${maxOpenStreams} pages can be open at once.`);
    }
    const stream = takeOver();
    // A stream that is queued behind another on its connection does not close with the connection.
    const { socket } = stream.req;
    if (socket.destroyed) return;
    stream.writeHead(200, {
      'content-type': 'application/x-ndjson',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    stream.write(`{${[...this.#told].map(([part, json]) => `"${part}":${json}`).join(',')}}\n`);
    this.#streams.add(stream);
    socket.once('close', () => {
      this.#streams.delete(stream);
      if (this.#streams.size === 0) this.#leaving = setTimeout(() => this.disperse(), emptyAfterMs).unref();
    });

    clearTimeout(this.#leaving);
    if (this.#present) return;
    this.#present = new AbortController();
    this.#gathered(this.#present.signal);
  }

  tell(update: Update): void {
    if (!this.#present) return;
    const news: { -readonly [Part in keyof Update]: Update[Part] } = { ...update };
    for (const part of lasting) {
      const json = JSON.stringify(update[part]);
      if (json === undefined || json === this.#told.get(part)) delete news[part];
      else this.#told.set(part, json);
    }
    const line = JSON.stringify(news);
    if (line === '{}') return;
    for (const stream of this.#streams) {
      if (stream.writableLength > maxUnsentBytes) stream.destroy();
      else stream.write(`${line}\n`);
    }
  }

  disperse(): void {
    const present = this.#present;
    this.#present = undefined;
    this.#told.clear();
    present?.abort();
  }
}
