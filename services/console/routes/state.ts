import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import type { HealthView, StateView } from '../../../shared/api/state.ts';
import { downOr, troublesOf } from '../../../shared/client/settlement.ts';
import type { Server } from '../../../shared/http/server.ts';
import { describeRemedy } from '../../../shared/model/faults.ts';
import type { ConsoleContext } from '../context.ts';
import { countResponses, readMetrics } from '../state/metrics.ts';

/** Serves the network's state in three forms: in full, as a health check, and as Prometheus metrics. */
export function addStateRoutes(server: Server, context: ConsoleContext): void {
  const { state } = context;
  const responses = countResponses(server);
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
      const { contentType, text } = await readMetrics(context, responses);
      reply.type(contentType);
      return text;
    },
  });
}

/** A queue that stands still this long is unhealthy. Recovery from any one fault takes much less. */
const stalledAfterMs = 5_000;

/**
 * Judges the network's health. A long queue is healthy as long as its messages are being processed, and even a short
 * one is unhealthy if none are.
 */
export function healthOf({ nodes, broker, queues, remedies = [] }: StateView): HealthView {
  const problems = nodes.flatMap(troublesOf).map((trouble) => `${trouble.replace(/^the /, 'The ')}.`);
  if (!broker.up || broker.trouble) problems.push(`The broker ${downOr(broker)}.`);
  for (const { name, halted, stalledMs, nq, head } of queues) {
    if (halted) problems.push(`${name} is halted: ${halted}`);
    else if (stalledMs >= stalledAfterMs) {
      problems.push(`${name} has stood at ${nq} of ${head} for ${Math.floor(stalledMs / 1000)} s.`);
    }
  }
  problems.push(...remedies.map(describeRemedy));
  return { ok: problems.length === 0, problems };
}
