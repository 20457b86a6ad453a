import { signal } from '@preact/signals';
import { isStaticSite } from '../address.ts';

const tokenKey = 'queuebank-token';

/** Kept for this tab only. A link may carry it after `#token=`, which a browser never sends to a server. */
export const token = signal(takeToken());

addEventListener('hashchange', () => {
  token.value = takeToken();
});

function takeToken(): string {
  // The static site needs no token, and may have no storage when it is embedded in another page.
  if (isStaticSite) return '';
  const [, linked] = /^#token=(.+)/.exec(location.hash) ?? [];
  if (linked) {
    // In a query a plus stands for a space. In a token it is a plus.
    sessionStorage.setItem(
      tokenKey,
      new URLSearchParams(`t=${linked.replace(/[+&]/g, encodeURIComponent)}`).get('t') ?? '',
    );
    history.replaceState(null, '', location.pathname + location.search);
  }
  return sessionStorage.getItem(tokenKey) ?? '';
}

export function setToken(typed: string): void {
  sessionStorage.setItem(tokenKey, typed);
  token.value = typed;
}

/**
 * Gives no token if it holds characters that a header cannot, such as curly quotes pasted from a mail. The console then
 * asks for a token.
 */
export function sendableToken(): string {
  return /^[ -~]*$/.test(token.value) ? token.value : '';
}
