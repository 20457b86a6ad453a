import { signal } from '@preact/signals';
import { isSimulated } from '../address.ts';

const tokenKey = 'queuebank-token';

/** Kept for this tab only. A link may carry it after `#token=`, which a browser never sends to a server. */
export const token = signal(takeToken());

addEventListener('hashchange', () => {
  token.value = takeToken();
});

function takeToken(): string {
  // It needs none, and inside a slide or a course's page it may have no storage.
  if (isSimulated) return '';
  const [, linked] = /^#token=(.+)/.exec(location.hash) ?? [];
  if (linked) {
    // In a query a plus stands for a space. In a token it is a plus.
    sessionStorage.setItem(
      tokenKey,
      new URLSearchParams(`t=${linked.replace(/[+&]/g, encodeURIComponent)}`).get('t') ?? '',
    );
    history.replaceState(null, '', location.pathname);
  }
  return sessionStorage.getItem(tokenKey) ?? '';
}

export function setToken(typed: string): void {
  sessionStorage.setItem(tokenKey, typed);
  token.value = typed;
}

/** No header can hold a stray quotation mark from a mail. Without a token, the console says that it needs one. */
export function sendableToken(): string {
  return /^[ -~]*$/.test(token.value) ? token.value : '';
}
