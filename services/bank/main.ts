import { readSync } from 'node:fs';
import type { NodeMessage, NodeSettings, SupervisorMessage } from '../../shared/control/node-process.ts';
import { noFaults } from '../../shared/control/node-process.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { createLogger } from '../../shared/runtime/logger.ts';
import { shareLookups } from '../../shared/runtime/shared-lookups.ts';
import { EventReporter } from './event-reporter.ts';
import { NodeFaultInjector } from './fault-injector.ts';
import { startNode } from './start.ts';

// The process of one bank or ATM. A supervisor forks it, and says over IPC which node to be.

const shutdownDeadlineMs = 2_000;

function tell(message: NodeMessage): Promise<void> {
  // The callback swallows the error if the supervisor has gone. The 'disconnect' listener below handles that case.
  return new Promise((resolve) => process.send?.(message, undefined, undefined, () => resolve()));
}

shareLookups();
const events = new EventReporter(tell);
const faults = new NodeFaultInjector(noFaults, events, tell);
let nodeId = '';
let stop = async (): Promise<void> => {};

async function run(settings: NodeSettings): Promise<void> {
  const log = createLogger(settings.id, settings.logLevel);
  nodeId = settings.id;
  try {
    const node = await startNode({
      settings,
      log,
      faults,
      events,
      waiting: (reason) => tell({ type: 'waiting', reason }),
    });
    stop = node.stop;
    await tell({ type: 'ready', port: node.port });
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    await tell({ type: 'refused', reason: error.message });
    process.exit(2);
  }
}

/** Every lasting change is committed as it is made, so the process can stop at any moment without losing work. */
function shutDown(): void {
  setTimeout(() => process.exit(0), shutdownDeadlineMs);
  void stop().finally(() => process.exit(0));
}

process.on('message', (message: SupervisorMessage) => {
  if (message.type === 'watch') {
    events.watching = message.watching;
    return;
  }
  if (message.type === 'freeze') return void readSync(0, Buffer.alloc(1));
  if (message.type === 'let-through') return faults.pacer.letThrough(nodeId, message.peer);
  faults.set(message.faults);
  void (message.type === 'run' ? run(message.settings) : tell({ type: 'faults-set' }));
});
process.once('SIGTERM', shutDown).once('disconnect', shutDown);
// Ignore Ctrl-C, which reaches the whole process group, so that the supervisor can stop its processes in order.
process.on('SIGINT', () => {});
if (!process.connected) shutDown();
void tell({ type: 'loaded' });
