import type { Update } from '../../../shared/api/live.ts';
import { linesOf } from '../../../shared/client/lines.ts';
import { consoleUrl } from './api.ts';

export type Connection = 'connecting' | 'live' | 'lost' | 'full' | 'locked';

const retryAfterMs = 1_000;
/** The console sends something every second, so a longer silence is a link that died without saying so. */
const silenceLimitMs = 15_000;

interface Listener {
  update(update: Update): void;
  connection(connection: Connection): void;
}

/** Follows the console's stream until told to stop, and reconnects by itself. `EventSource` cannot send a token. */
export function followStream(token: string, listener: Listener): () => void {
  const stop = new AbortController();
  void (async (): Promise<void> => {
    while (!stop.signal.aborted) {
      const outcome = await readStream(token, listener, stop.signal).catch((): Connection => 'lost');
      if (stop.signal.aborted) return;
      listener.connection(outcome);
      if (outcome === 'locked') return;
      await new Promise((resolve) => setTimeout(resolve, retryAfterMs));
    }
  })();
  return () => stop.abort();
}

async function readStream(token: string, listener: Listener, stopped: AbortSignal): Promise<Connection> {
  const silence = new AbortController();
  const watchSilence = (): number => window.setTimeout(() => silence.abort(), silenceLimitMs);
  let timer = watchSilence();
  try {
    const response = await fetch(`${consoleUrl}v1/live/stream`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      signal: AbortSignal.any([stopped, silence.signal]),
    });
    if (response.status === 401) return 'locked';
    if (!response.ok) return response.status === 503 ? 'full' : 'lost';
    listener.connection('live');
    for await (const line of linesOf(response)) {
      clearTimeout(timer);
      timer = watchSilence();
      listener.update(JSON.parse(line));
    }
    return 'lost';
  } finally {
    clearTimeout(timer);
  }
}
