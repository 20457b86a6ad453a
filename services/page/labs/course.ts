import built from 'virtual:course';
import { type Lab, labs } from '../../labs/labs.ts';
import { isStaticSite } from '../address.ts';

export interface PublishedLab extends Pick<Lab, 'id' | 'title'> {
  readonly number: number;
  /** As HTML. */
  readonly handout: string;
  readonly starter: string;
  readonly types: string;
}

/** Gives undefined for a file that an instructor has left out. */
async function fetchJson<Content>(url: string): Promise<Content | undefined> {
  const response = await fetch(url, { cache: 'no-cache' }).catch(() => undefined);
  if (response?.status === 404) return undefined;
  if (!response?.ok) throw new Error('The labs could not be downloaded. Reload the page: your work is kept.');
  return response.json();
}

/** A static site lists its files. Asking for others would not do, because some hosts answer with a page of their own. */
const listed = isStaticSite ? await fetchJson<string[]>('assets/files.json') : undefined;

async function fetchLab({ id, title }: Lab, index: number): Promise<PublishedLab[]> {
  for (const url of built.files[id].filter((one) => listed?.some((name) => one.endsWith(`/${name}`)) ?? true)) {
    const material = await fetchJson<Pick<PublishedLab, 'handout' | 'starter' | 'types'>>(url);
    if (material) return [{ id, title, number: index + 1, ...material }];
  }
  return [];
}

export const course = (await Promise.all(labs.map(fetchLab))).flat();

export const { primer } = built;
