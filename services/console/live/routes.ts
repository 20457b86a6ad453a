import { z } from 'zod';
import type { Commands, OutboxPage } from '../../../shared/api/live.ts';
import { noSuch } from '../../../shared/api/suggest.ts';
import { paces } from '../../../shared/control/pace.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { Live } from '../../../shared/live/live.ts';
import { outboxPageMessages } from '../../../shared/live/outbox-page.ts';
import { crashPoints } from '../../../shared/model/crash-points.ts';
import { type Queue, queuesOf } from '../../../shared/model/network.ts';
import { readLinks } from '../../../shared/postgres/overview.ts';
import type { ConsoleContext } from '../context.ts';
import { OpenStreams } from './open-streams.ts';
import { readMessages } from './picture-reader.ts';

const outboxQuery = z.object({ queue: z.string(), through: z.coerce.number().int().min(1).optional() });
const commandBodies: { readonly [Name in keyof Commands]: z.ZodType<Commands[Name]> } = {
  pace: z.strictObject({ pace: z.enum(paces) }),
  step: z.strictObject({ queue: z.string().optional() }),
  traffic: z.strictObject({ running: z.boolean().optional(), perSecond: z.number().optional() }),
  disarm: z.strictObject({ node: z.string(), point: z.enum(crashPoints) }),
};

/** Routes that only the page uses. They change with it, so the OpenAPI document leaves them out. */
export function addLiveRoutes(server: Server, context: ConsoleContext, live: Live): void {
  const { control, databases } = context;
  const openStreams = new OpenStreams(live);

  function queueNamed(name: string): Queue {
    const queues = queuesOf(control.definition);
    const queue = queues.find((candidate) => candidate.name === name);
    if (queue) return queue;
    const known = queues.map((other) => other.name);
    throw new ProblemError(404, 'unknown-queue', noSuch('queue', name, known));
  }

  server.get('/v1/live/stream', { exposeHeadRoute: false }, (_request, reply) => {
    openStreams.admit(() => reply.hijack().raw);
  });

  server.get('/v1/live/outbox', { schema: { querystring: outboxQuery } }, async ({ query }): Promise<OutboxPage> => {
    const queue = queueNamed(query.queue);
    const last =
      query.through ??
      (await databases.read(queue.from, (database) => readLinks(database.query))).find(({ peer }) => peer === queue.to)
        ?.head ??
      0;
    return { messages: (await readMessages(databases, queue, last - outboxPageMessages + 1, last)).toReversed() };
  });

  for (const name of Object.keys(commandBodies) as (keyof Commands)[]) {
    server.post(`/v1/live/${name}`, { schema: { body: commandBodies[name] } }, async (request) => {
      const body = request.body as Commands[typeof name];
      if ('queue' in body && body.queue !== undefined) queueNamed(body.queue);
      await live.command(name, body);
      return { ok: true };
    });
  }
}
