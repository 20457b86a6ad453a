import type { NodeState, QueueState, StateView } from '../../../shared/api/state.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { ConsoleContext } from '../context.ts';
import { blankIfUnreachable } from '../databases.ts';
import { countByStatus } from '../transfer-list.ts';

const askWithinMs = 4_000;

interface ResponseCount {
  readonly labels: Readonly<Record<'method' | 'route' | 'status', string>>;
  count: number;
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

const transferMetrics: readonly Metric<[status: string, count: number]>[] = [
  ['transfers', 'Transfers that have this status', ([, count]) => count],
];

const httpMetrics: readonly Metric<ResponseCount>[] = [
  ['http_responses_total', 'Answers that the console has given', ({ count }) => count],
];

/** Counts HTTP responses. The label is the route's pattern, not the URL, so callers cannot create endless labels. */
export function countResponses(server: Server): ReadonlyMap<string, ResponseCount> {
  const counts = new Map<string, ResponseCount>();
  server.addHook('onResponse', ({ method, routeOptions: { url: route = 'none' } }, { statusCode }, next) => {
    const key = `${method} ${route} ${statusCode}`;
    const known = counts.get(key);
    if (known) known.count += 1;
    else counts.set(key, { labels: { method, route, status: String(statusCode) }, count: 1 });
    next();
  });
  return counts;
}

/** All metrics, in Prometheus's format, read afresh for each scrape. Figures that cannot be read are left out. */
export async function readMetrics(
  context: ConsoleContext,
  responses: ReadonlyMap<string, ResponseCount>,
): Promise<{ contentType: string; text: string }> {
  const { clearing } = context.control.definition;
  const [{ Counter, Gauge, Registry }, state, transfers, settling] = await Promise.all([
    import('prom-client'),
    context.state.read(),
    countByStatus(context).catch(blankIfUnreachable),
    context.nodes.send(clearing, { method: 'GET', path: '/v1/node/metrics', withinMs: askWithinMs }).catch(() => {}),
  ]);
  const registry = new Registry();

  function add<Subject>(
    metrics: readonly Metric<Subject>[],
    subjects: readonly Subject[],
    labelsOf: (subject: Subject) => Record<string, string>,
  ): void {
    // Leave the metric out if nothing was read, because an empty metric would be reported as 0.
    if (subjects.length === 0) return;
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
  add(transferMetrics, Object.entries(transfers ?? {}), ([status]) => ({ status }));
  add(httpMetrics, [...responses.values()], ({ labels }) => labels);
  const text = (await registry.metrics()) + (settling?.status === 200 ? `\n${settling.body}` : '');
  return { contentType: registry.contentType, text };
}
