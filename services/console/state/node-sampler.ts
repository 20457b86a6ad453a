import type { NodeReport } from '../../../shared/api/node-report.ts';
import type { NodeProcess } from '../../../shared/control/network-control.ts';
import { type LinkRow, readLinks } from '../../../shared/postgres/overview.ts';
import { blankIfUnreachable, type NodeDatabases } from '../databases.ts';
import type { NodeConnections } from '../node-connections.ts';
import { LastKnown } from './last-known.ts';

export interface NodeSample {
  readonly process: NodeProcess;
  /** The latest report from the node's present process. */
  readonly report: NodeReport | undefined;
  /** The node's queue counters, one row per peer. While its database is down, these are the rows last read. */
  readonly links: readonly LinkRow[];
  readonly databaseUp: boolean;
}

/** Reads one node's process and its database. */
export class NodeSampler {
  readonly #databases: NodeDatabases;
  readonly #nodes: NodeConnections;
  readonly #report = new LastKnown<NodeReport>();
  readonly #links = new LastKnown<LinkRow[]>();

  constructor(databases: NodeDatabases, nodes: NodeConnections) {
    this.#databases = databases;
    this.#nodes = nodes;
  }

  async sample(process: NodeProcess): Promise<NodeSample> {
    const [databaseUp] = await Promise.all([
      this.#links.refresh(() =>
        this.#databases.read(process.id, ({ query }) => readLinks(query)).catch(blankIfUnreachable),
      ),
      process.up && this.#report.refresh(() => this.#nodes.report(process)),
    ]);
    const report = this.#report.value?.pid === process.pid ? this.#report.value : undefined;
    return { process, report, links: this.#links.value ?? [], databaseUp };
  }
}
