import chapters from 'virtual:chapters';
import { batch, computed, signal } from '@preact/signals';
import type { Chapter } from '../../shared/live/chapters/chapter.ts';

/** `queuebank site` marks its copy of the page, which has no console behind it. */
export const isStaticSite = document.documentElement.hasAttribute('data-static');

export const isSimulated = isStaticSite || new URLSearchParams(location.search).has('simulated');

const read = (): URLSearchParams => new URLSearchParams(/^#token=/.test(location.hash) ? '' : location.hash.slice(1));

/** What is on show, as the part of the address after `#` has it. No server sees that, so any static host will do. */
export const address = signal(read());

export interface Place {
  readonly lab?: string;
  readonly chapter?: Chapter;
  /** The first step is 1. */
  readonly step: number;
  /** Which network is on show, if any. The steps of a chapter need none, until the reader's own turn. */
  readonly network?: 'real' | 'simulated';
  /** What has been done to the simulated network. */
  readonly state?: string | undefined;
  /** What is wrong with the address. The first screen is then on show instead. */
  readonly problem?: string;
}

const firstScreen: Place = { step: 1, network: isSimulated ? 'simulated' : 'real' };

export const place = computed(() => placeOf(address.value));

function placeOf(link: URLSearchParams): Place {
  const lab = link.get('lab');
  if (lab !== null) return { lab, step: 1 };
  // Links that were made for the slides of release 0.4 name a safeguard as their `run`.
  const id = link.get('chapter') ?? link.get('run')?.split(',')[0];
  const chapter = chapters.find((candidate) => candidate.id === id);
  const allowed: Record<string, RegExp> = {
    ...{ view: /^(simple|all)$/, state: /./ },
    ...(chapter && { chapter: /./, step: /^[1-9]\d*$/, on: /^real$/, run: /^[a-z,]+$/, without: /^[a-z,]*$/ }),
  };
  const step = link.has('run') ? 1 : Number(link.get('step') ?? 1);
  const wrong = [...link].find(([name, value]) => !(Object.hasOwn(allowed, name) && allowed[name]?.test(value)));
  if (wrong) return { ...firstScreen, problem: `It is damaged: “${wrong.join('=')}” names nothing on this page.` };
  const state = link.get('state') ?? undefined;
  if (!chapter) return { ...firstScreen, state };
  if (step > chapter.steps.length) return { ...firstScreen, problem: `It is damaged: there is no step ${step}.` };
  if (!chapter.steps[step - 1]?.experiment) return { chapter, step };
  return { chapter, step, state, network: link.has('on') && !isStaticSite ? 'real' : 'simulated' };
}

const viewKey = 'queuebank-view';

/** The reader has asked for every part of the network and every control. */
export const showsEverything = signal(false);

/** Where the reader last was outside the chapters and the labs, so that they can return to it as they left it. */
export const homeLink = signal('#');

function arrive(): void {
  batch(() => {
    address.value = read();
    const { lab, chapter, problem } = place.value;
    if (lab !== undefined || chapter) return;
    const linked = problem ? null : address.value.get('view');
    showsEverything.value = (linked ?? withStorage((storage) => storage.getItem(viewKey))) === 'all';
    homeLink.value = problem ? '#' : `#${address.value}`;
    if (problem) history.replaceState(null, '', location.pathname + location.search);
    if (showsEverything.value && !location.hash) noteInAddress({});
  });
}

arrive();
addEventListener('hashchange', arrive);

/** Makes a new entry in the browser's history, as a link would. */
export function goTo(link: string): void {
  history.pushState(null, '', location.pathname + location.search + link.replace(/^#$/, ''));
  arrive();
}

export function linkTo(chapter: Chapter, step = 1): string {
  return `#chapter=${chapter.id}&step=${step}`;
}

/** Keeps the address true to what is on show, with no new entry in the browser's history. */
export function noteInAddress(parts: Record<string, string>): void {
  const { chapter } = place.peek();
  const link = new URLSearchParams({ ...Object.fromEntries(read()), ...parts });
  if (!chapter) link.set('view', showsEverything.peek() ? 'all' : 'simple');
  if (!chapter) homeLink.value = `#${link}`;
  history.replaceState(history.state, '', `${location.pathname}${location.search}#${link}`);
}

export function chooseView(everything: boolean): void {
  showsEverything.value = everything;
  withStorage((storage) => storage.setItem(viewKey, everything ? 'all' : 'simple'));
  noteInAddress({});
}

/** A browser may refuse storage, as it does to a page that is embedded in another. The choice then lasts one visit. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
