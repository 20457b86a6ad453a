import { signal } from '@preact/signals';
import { Client } from '../../../shared/client/client.ts';
import { type ClientOptions, type Request, send } from '../../../shared/client/transport.ts';

const tokenKey = 'queuebank-token';

/** Kept for this tab only. A link may carry it after `#token=`, which a browser never sends to a server. */
export const token = signal(takeToken());

addEventListener('hashchange', () => {
  token.value = takeToken();
});

function takeToken(): string {
  const linked = new URLSearchParams(location.hash.slice(1)).get('token');
  if (linked) {
    sessionStorage.setItem(tokenKey, linked);
    history.replaceState(null, '', location.pathname);
  }
  return sessionStorage.getItem(tokenKey) ?? '';
}

export function setToken(typed: string): void {
  sessionStorage.setItem(tokenKey, typed);
  token.value = typed;
}

export const consoleUrl = new URL('.', location.href).href;

// The page never retries by itself: sending the same request again is something that its user does, and watches.
function options(): ClientOptions {
  return { url: consoleUrl, token: token.value, retryForMs: 0, timeoutMs: 90_000 };
}

export function client(changes: Partial<ClientOptions> = {}): Client {
  return new Client({ ...options(), ...changes });
}

/** Reads one of the routes that only the page uses. */
export function ask<Answer>(route: string, query: Request['query'] = {}): Promise<Answer> {
  return send(options(), { method: 'GET', path: `/v1/live/${route}`, query }, (response) => response.json());
}

export async function tell(route: string, body: object): Promise<void> {
  await send(options(), { method: 'POST', path: `/v1/live/${route}`, body }, (response) => response.text());
}
