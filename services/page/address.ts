import { signal } from '@preact/signals';

const read = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

/** What is on show, as the part of the address after `#` has it. No server sees that, so any static host will do. */
export const address = signal(read());

addEventListener('hashchange', () => {
  address.value = read();
});

/** `queuebank site` marks its copy of the page, which has no console behind it. */
export const isStaticSite = document.documentElement.hasAttribute('data-static');

export const isSimulated = isStaticSite || new URLSearchParams(location.search).has('simulated');

/** Keeps the address true to what is on show, with no new entry in the browser's history. */
export function noteInAddress(hash: string): void {
  history.replaceState(null, '', location.pathname + location.search + (hash && `#${hash}`));
}
