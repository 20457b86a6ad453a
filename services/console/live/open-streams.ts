import type { ServerResponse } from 'node:http';
import type { Update } from '../../../shared/api/live.ts';
import type { Live } from '../../../shared/live/live.ts';
import { Unavailable } from '../../../shared/model/errors.ts';

export const maxOpenStreams = 64;

/** A page with this much unread data has stopped reading. Its connection is closed, and it may connect again. */
const maxUnsentBytes = 1024 * 1024;

/** The open pages' streams. All get the same lines, so a second page costs next to nothing. */
export class OpenStreams {
  readonly #live: Live;
  #streams = 0;
  #last: { readonly update: Update; readonly line: string } | undefined;

  constructor(live: Live) {
    this.#live = live;
  }

  /**
   * Adds a page's stream, unless too many are open. `takeOver` gives the raw response, and is called only if there is
   * room.
   */
  admit(takeOver: () => ServerResponse): void {
    if (this.#streams >= maxOpenStreams) {
      throw new Unavailable(`At most ${maxOpenStreams} pages can be open at once.`);
    }
    const stream = takeOver();
    // Watch the socket, because a pipelined response that still waits its turn gets no `close` event of its own.
    const { socket } = stream.req;
    if (socket.destroyed) return;
    stream.writeHead(200, {
      'content-type': 'application/x-ndjson',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    this.#streams += 1;
    const leave = this.#live.join((update) => {
      if (this.#last?.update !== update) this.#last = { update, line: `${JSON.stringify(update)}\n` };
      if (stream.writableLength > maxUnsentBytes) stream.destroy();
      else stream.write(this.#last.line);
    });
    socket.once('close', () => {
      this.#streams -= 1;
      leave();
    });
  }
}
