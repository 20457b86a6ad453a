import dns from 'node:dns';

type LookupListener = (...answer: unknown[]) => void;

/**
 * Looking up a name holds one of libuv's few threads, and cannot be called off. A name that takes seconds to fail,
 * as a stopped container's does, would soon hold them all through retries, and no healthy server could be reached.
 * After this call, whoever asks for a name that is being looked up waits for that answer: one name, one thread.
 *
 * It changes the whole process, because pg takes no `lookup` option. So only a program's entry point may call it.
 */
export function shareLookups(): void {
  const lookUp = dns.lookup as (...given: unknown[]) => void;
  const waiting = new Map<string, LookupListener[]>();

  function sharedLookup(...given: unknown[]): void {
    const listener = given.pop() as LookupListener;
    const question = JSON.stringify(given);
    if (waiting.get(question)?.push(listener)) return;
    lookUp(...given, (...answer: unknown[]) => {
      const listeners = waiting.get(question) ?? [];
      waiting.delete(question);
      for (const each of listeners) each(...answer);
    });
    waiting.set(question, [listener]);
  }
  dns.lookup = Object.defineProperties(sharedLookup, Object.getOwnPropertyDescriptors(lookUp)) as typeof dns.lookup;
}
