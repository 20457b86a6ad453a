import { signal } from '@preact/signals';
import * as z from 'zod/mini';
import type { LabId } from '../../labs/labs.ts';

/** The points of a lab's last grading, and the code that earned them. */
export const scoreSchema = z.object({ points: z.number().check(z.gte(0), z.lte(100)), source: z.string() });
type Score = z.infer<typeof scoreSchema>;

/** What the browser would not store, because it is blocked from storing or is full. It lasts as long as the tab. */
const inMemory = new Map<string, string>();

/** Counts the writes, by this tab or another, so that every view which has read the work is drawn again. */
const writes = signal(0);
addEventListener('storage', () => writes.value++);
addEventListener('beforeunload', (event) => {
  if (inMemory.size > 0) event.preventDefault();
});

function read(key: string): string | undefined {
  void writes.value;
  try {
    return inMemory.get(key) ?? localStorage.getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

function write(key: string, text: string): void {
  try {
    localStorage.setItem(key, text);
    inMemory.delete(key);
  } catch {
    inMemory.set(key, text);
  }
  writes.value++;
}

export const hasUnsavedWork = (): boolean => writes.value > 0 && inMemory.size > 0;

export const savedSource = (id: LabId): string | undefined => read(`queuebank-lab-${id}`);
export const saveSource = (id: LabId, source: string): void => write(`queuebank-lab-${id}`, source);

export function savedScore(id: LabId): Score | undefined {
  try {
    return scoreSchema.parse(JSON.parse(read(`queuebank-score-${id}`) ?? ''));
  } catch {
    return undefined;
  }
}

export const saveScore = (id: LabId, score: Score): void => write(`queuebank-score-${id}`, JSON.stringify(score));
