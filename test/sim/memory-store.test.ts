import { genesis } from '../../shared/model/genesis.ts';
import { MemoryStore } from '../../shared/sim/memory-store.ts';
import { simulatedNetwork } from '../../shared/sim/workload.ts';
import { testStore } from './store-conformance.ts';

testStore((node) => new MemoryStore(genesis(simulatedNetwork, node, 'nonce')));
