import { Client } from '../../../shared/client/client.ts';
import { type ClientOptions, linesOf, type Request, send } from '../../../shared/client/transport.ts';
import type { ConnectionState, Source, SourceListener } from './source.ts';
import { sendableToken } from './token.ts';

const consoleUrl = new URL('.', location.href).href;
const retryAfterMs = 1_000;
/** The console sends something every second, so a longer silence is a link that died without saying so. */
const silenceLimitMs = 15_000;

/** The real network behind the console that served this page. */
export const consoleSource: Source = {
  isSimulated: false,
  follow: (listener) => followStream(sendableToken(), listener),
  client: (patience) => new Client({ ...options(), ...patience }),
  tell: (name, body) => request({ method: 'POST', path: name, body }),
  outbox: (queue, through) => request({ method: 'GET', path: 'outbox', query: { queue, through } }),
};

function options(): ClientOptions {
  return { url: consoleUrl, token: sendableToken(), retryForMs: 0, timeoutMs: 90_000 };
}

/** To one of the routes that only the page uses. */
function request<Answer>({ path, ...rest }: Request): Promise<Answer> {
  return send(options(), { ...rest, path: `/v1/live/${path}` }, (response) => response.json());
}

/** Follows the console's stream until told to stop, and reconnects by itself. `EventSource` cannot send a token. */
function followStream(token: string, listener: SourceListener): () => void {
  const stop = new AbortController();
  void (async (): Promise<void> => {
    while (!stop.signal.aborted) {
      const outcome = await readStream(token, listener, stop.signal).catch((): ConnectionState => 'lost');
      if (stop.signal.aborted) return;
      listener.connection(outcome);
      if (outcome === 'locked') return;
      await new Promise((resolve) => setTimeout(resolve, retryAfterMs));
    }
  })();
  return () => stop.abort();
}

async function readStream(token: string, listener: SourceListener, stopped: AbortSignal): Promise<ConnectionState> {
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
