import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import type { NodeState, QueueState, StateView } from '../../../shared/api/state.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { ConsoleContext } from '../context.ts';
import { healthOf } from '../state/health.ts';

/** One reading of the network, in three forms. */
export function addStateRoutes(server: Server, { state }: ConsoleContext): void {
  server.route({ ...consoleRoutes.getState, handler: () => state.read() });

  server.route({
    ...consoleRoutes.getHealth,
    async handler(_request, reply) {
      const health = healthOf(await state.read());
      if (!health.ok) reply.code(503).header('retry-after', '1');
      return health;
    },
  });

  server.route({
    ...consoleRoutes.getMetrics,
    async handler(_request, reply) {
      const { contentType, text } = await metricsOf(await state.read());
      reply.type(contentType);
      return text;
    },
  });
}

type Metric<Subject> = readonly [name: string, help: string, value: (subject: Subject) => number | boolean | null];

const queueMetrics: readonly Metric<QueueState>[] = [
  ['queue_head', 'Messages that the sender has enqueued', (queue) => queue.head],
  ['queue_nq', 'Messages that the receiver has processed', (queue) => queue.nq],
  ['queue_backlog', 'Messages enqueued and not yet processed', (queue) => queue.backlog],
  ['queue_backlog_age_seconds', 'Age of the oldest unprocessed message', (queue) => queue.backlogAgeMs / 1000],
  ['queue_stalled_seconds', 'Time with a backlog and no progress', (queue) => queue.stalledMs / 1000],
  ['queue_skipped_total', 'Redelivered messages that NQ already covered', (queue) => queue.skipped],
  ['queue_resent_total', 'Messages sent more than once', (queue) => queue.resent],
  ['queue_halted', 'Whether the histories of the two ends have diverged', (queue) => queue.halted !== false],
];

const nodeMetrics: readonly Metric<NodeState>[] = [
  ['node_up', 'Whether the node is running, ready and not paused', (node) => node.up],
  ['node_database_up', "Whether the node's database answers", (node) => node.database.up],
  ['node_restarts_total', 'Times that the node was started again', (node) => node.restarts],
  ['node_resident_memory_bytes', "Resident memory of the node's process", (node) => node.rssBytes],
  ['atm_partition_mode', 'Whether the ATM is in partition mode', ({ mode }) => (mode ? mode === 'partition' : null)],
];

const networkMetrics: readonly Metric<StateView>[] = [
  ['broker_up', 'Whether any node reaches the broker', (state) => state.broker.up],
];

/** The state in Prometheus's format. Every figure is kept elsewhere, so each scrape starts afresh. */
async function metricsOf(state: StateView): Promise<{ contentType: string; text: string }> {
  const { Counter, Gauge, Registry } = await import('prom-client');
  const registry = new Registry();

  function add<Subject>(
    metrics: readonly Metric<Subject>[],
    subjects: readonly Subject[],
    labelsOf: (subject: Subject) => Record<string, string>,
  ): void {
    const labelNames = [...new Set(subjects.flatMap((subject) => Object.keys(labelsOf(subject))))];
    for (const [name, help, valueIn] of metrics) {
      const settings = { name: `queuebank_${name}`, help, labelNames, registers: [registry] };
      const metric = name.endsWith('_total') ? new Counter(settings) : new Gauge(settings);
      for (const subject of subjects) {
        const value = valueIn(subject);
        if (value !== null) metric.inc(labelsOf(subject), Number(value));
      }
    }
  }

  add(queueMetrics, state.queues, ({ name, from, to }) => ({ queue: name, from, to }));
  add(nodeMetrics, state.nodes, ({ id }) => ({ node: id }));
  add(networkMetrics, [state], () => ({}));
  return { contentType: registry.contentType, text: await registry.metrics() };
}
