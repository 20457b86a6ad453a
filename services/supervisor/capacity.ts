import { availableParallelism, totalmem } from 'node:os';
import { UsageError } from '../../shared/model/errors.ts';
import type { BackendChoice } from './backends/backend.ts';

/** All embedded databases share one thread. With twice this many nodes, even an idle network misses its time-outs. */
const maxEmbeddedNodes = 33;

/** Measured on two cores: 100 nodes ran well, but while 200 were starting, broker connections timed out. */
const maxNodesPerCore = 50;

/**
 * The memory that each node needs, measured on the largest networks and rounded down. The figure for external servers
 * is an estimate for the node's process alone.
 */
const megabytesPerNode: Record<BackendChoice['kind'], number> = { embedded: 100, servers: 80, urls: 55 };

const largestPool = 4;

/** Throws a `UsageError` that says what a network of so many banks and ATMs would need, unless it can run here. */
export function checkCapacity(
  nodes: number,
  kind: BackendChoice['kind'],
  { memoryBytes, cores } = thisMachine(),
): void {
  const bytesOn = (way: BackendChoice['kind']): number => nodes * megabytesPerNode[way] * 1e6;
  const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(1)} GB`;
  if (kind === 'embedded' && nodes > maxEmbeddedNodes) {
    throw new UsageError(
      `This network has ${nodes} banks and ATMs, and embedded databases can serve ${maxEmbeddedNodes}. ` +
        `It needs PostgreSQL, Redis and about ${gigabytes(bytesOn('servers'))} of memory. ` +
        `Run it with --servers, or in a test with the backend "servers".`,
    );
  }
  if (bytesOn(kind) > memoryBytes || nodes > cores * maxNodesPerCore) {
    throw new UsageError(
      `${nodes} banks and ATMs need about ${gigabytes(bytesOn(kind))} of memory and a core for every ${maxNodesPerCore}. ` +
        `This machine has ${gigabytes(memoryBytes)} and ${cores}. Use a smaller network, or the simulator.`,
    );
  }
}

/** A `max_connections` that is enough for every node, the console and a test to fill their connection pools. */
export function connectionsFor(nodes: number): number {
  return Math.max(400, 12 * nodes);
}

/**
 * The size of each connection pool. A database has three pools (its node's, the console's and the audit's), and one
 * more connection holds the network's lock. Small hosted servers allow about 20 in all, so each pool gets a share.
 */
export function poolSizeFor(nodes: number, connectionLimit = Number.POSITIVE_INFINITY): number {
  const size = Math.floor((connectionLimit - 1) / (3 * nodes));
  if (size >= 1) return Math.min(size, largestPool);
  throw new UsageError(
    `${nodes} banks and ATMs need ${3 * nodes + 1} connections, and PostgreSQL allows this role ${connectionLimit}. ` +
      "Raise max_connections or the role's CONNECTION LIMIT, or use a smaller network.",
  );
}

function thisMachine(): { memoryBytes: number; cores: number } {
  const memoryBytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return { memoryBytes, cores: availableParallelism() };
}
