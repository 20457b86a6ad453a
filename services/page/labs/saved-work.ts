import course from 'virtual:course';
import { signal } from '@preact/signals';
import type { LabId } from '../../labs/labs.ts';

const keyOf = (id: LabId): string => `queuebank-lab-${id}`;

/** The browser would not store the work: it is blocked from storing, or full. */
export const unsaved = signal(false);

/** What could not be stored still lasts for as long as the tab. */
const inMemory = new Map<LabId, string>();

addEventListener('beforeunload', (event) => {
  if (inMemory.size > 0) event.preventDefault();
});

export function loadWork(id: LabId): string {
  try {
    return inMemory.get(id) ?? localStorage.getItem(keyOf(id)) ?? course[id].starter;
  } catch {
    return course[id].starter;
  }
}

export function saveWork(id: LabId, source: string): void {
  try {
    localStorage.setItem(keyOf(id), source);
    inMemory.delete(id);
  } catch {
    inMemory.set(id, source);
  }
  unsaved.value = inMemory.size > 0;
}

/** Keeps a tab that was left open from writing old text over what another has saved. Returns a function that stops. */
export function followOtherTabs(id: LabId, changed: (source: string) => void): () => void {
  const onStorage = ({ key, newValue }: StorageEvent): void => {
    if (key === keyOf(id) && newValue !== null) changed(newValue);
  };
  addEventListener('storage', onStorage);
  return () => removeEventListener('storage', onStorage);
}
