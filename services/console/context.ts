import type { NetworkControl } from '../../shared/control/network-control.ts';
import type { Auditor } from './auditor.ts';
import type { NodeDatabases } from './databases.ts';
import type { Directory } from './directory.ts';
import type { NodeConnections } from './node-connections.ts';
import type { StateReader } from './state/state-reader.ts';

/** What the console's routes work with. */
export interface ConsoleContext {
  readonly control: NetworkControl;
  readonly databases: NodeDatabases;
  readonly nodes: NodeConnections;
  readonly directory: Directory;
  readonly state: StateReader;
  readonly auditor: Auditor;
  /** Aborted when the console closes. */
  readonly closed: AbortSignal;
}
