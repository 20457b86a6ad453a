import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { ConsoleContext } from '../context.ts';
import { healthOf } from '../state/health.ts';
import { countResponses, readMetrics } from '../state/metrics.ts';

/** One reading of the network, in three forms. */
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
