import { z } from 'zod';
import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import type { OutboxPage } from '../../../shared/api/live.ts';
import { noSuch } from '../../../shared/api/suggest.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import { type Queue, queuesOf } from '../../../shared/model/network.ts';
import { paces } from '../../../shared/model/pace.ts';
import { Refusal } from '../../../shared/model/refusal.ts';
import { readLinks } from '../../../shared/runtime/postgres/overview.ts';
import type { ConsoleContext } from '../context.ts';
import type { Live } from './live.ts';
import { readMessages } from './messages.ts';
import { readRecentTransfers } from './recent-transfers.ts';
import { tourIds } from './tours/catalog.ts';

const outboxPageMessages = 25;
const recentTransfers = 10;

const outboxQuery = z.object({ queue: z.string(), through: z.coerce.number().int().min(1).optional() });
const paceBody = z.strictObject({ pace: z.enum(paces) });
const stepBody = z.strictObject({ queue: z.string().optional() });
const trafficBody = z.strictObject({ running: z.boolean().optional(), perSecond: z.number().optional() });
const tourBody = z.discriminatedUnion('action', [
  z.strictObject({ action: z.literal('start'), id: z.enum(tourIds) }),
  z.strictObject({ action: z.enum(['pause', 'resume', 'next', 'close']) }),
]);

/** Routes that only the page uses. They change with it, so the OpenAPI document leaves them out. */
export function addLiveRoutes(server: Server, context: ConsoleContext, live: Live): void {
  const { control, databases, traffic } = context;

  function queueNamed(name: string): Queue {
    const queues = queuesOf(control.definition);
    const queue = queues.find((candidate) => candidate.name === name);
    if (queue) return queue;
    throw new ProblemError(
      404,
      'unknown-queue',
      noSuch(
        'queue',
        name,
        queues.map((other) => other.name),
      ),
    );
  }

  function needAudience(): void {
    if (!live.audience.present) throw new Refusal('Deliveries are held back only while a page is open.');
  }

  function command<Body>(name: string, body: z.ZodType<Body>, carryOut: (body: Body) => unknown): void {
    server.post(`/v1/live/${name}`, { schema: { body } }, async (request) => {
      await carryOut(request.body as Body);
      live.changed();
      return { ok: true };
    });
  }

  server.get('/v1/live/stream', { exposeHeadRoute: false }, (_request, reply) => {
    live.audience.admit(() => reply.hijack().raw);
  });

  server.get('/v1/live/transfers', () => readRecentTransfers(context, recentTransfers));

  server.get('/v1/live/outbox', { schema: { querystring: outboxQuery } }, async ({ query }): Promise<OutboxPage> => {
    const queue = queueNamed(query.queue);
    const last =
      query.through ??
      (await databases.read(queue.from, (database) => readLinks(database.query))).find(({ peer }) => peer === queue.to)
        ?.head ??
      0;
    return { messages: (await readMessages(databases, queue, last - outboxPageMessages + 1, last)).toReversed() };
  });

  command('pace', paceBody, ({ pace }) => {
    needAudience();
    return live.paceControl.setPace(pace);
  });

  command('step', stepBody, ({ queue }) =>
    live.paceControl.step(queue === undefined ? undefined : queueNamed(queue).name),
  );

  command('traffic', trafficBody, async ({ running, perSecond }) => {
    if (perSecond !== undefined) traffic.setRate(perSecond);
    // Traffic would make a tour's sentences untrue.
    if (running !== undefined) await live.guide.close();
    if (running === true) traffic.start();
    if (running === false) traffic.stop();
  });

  command('tour', tourBody, (order) => {
    needAudience();
    if (order.action === 'start') return live.guide.start(order.id);
    return order.action === 'close' ? live.guide.close() : live.guide.order(order.action);
  });

  server.addHook('onResponse', (request, reply, next) => {
    const route = reply.statusCode === 200 ? request.routeOptions.url : undefined;
    if (route === consoleRoutes.injectFault.url) live.changed(request.body as Fault);
    if (route === consoleRoutes.liftFaults.url) live.changed();
    next();
  });
}
