import { vi } from 'vitest';
import { genesis } from '../../shared/model/genesis.ts';
import { MemoryStore } from '../../shared/sim/memory-store.ts';
import { simulatedNetwork } from '../../shared/sim/workload.ts';

// Remembers every commit to every store, so that a test can wind one back.

const logs = new WeakMap();
const { commit } = MemoryStore.prototype;
vi.spyOn(MemoryStore.prototype, 'commit').mockImplementation(function (changes) {
  commit.call(this, changes);
  logOf(this).push(changes);
});

export function logOf(store) {
  if (!logs.has(store)) logs.set(store, []);
  return logs.get(store);
}

/** A store of the simulated network as it stood after its first `commits`. */
export function copyAt(store, node, commits) {
  const copy = new MemoryStore(genesis(simulatedNetwork, node, store.node.nonce));
  for (const changes of logOf(store).slice(0, commits)) copy.commit(changes);
  return copy;
}
