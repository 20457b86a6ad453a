import { z } from 'zod';
import { paces } from '../../../shared/control/pace.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import { createServer, type Server, type ServerOptions } from '../../../shared/http/server.ts';
import { crashPoints } from '../../../shared/model/crash-points.ts';
import { misdeliveryTypes, nodeFaultTypes } from '../../../shared/model/faults.ts';
import type { Keeper, KeeperFault } from '../nodes/keeper.ts';

/** Events are only for display, so a reader that falls this many bytes behind simply misses some. */
const maxUnsentBytes = 1024 * 1024;

const keeperFault: z.ZodType<KeeperFault> = z.union([
  z.object({ type: z.enum(nodeFaultTypes) }),
  z.object({ type: z.literal('disarm'), point: z.enum(crashPoints).optional() }),
  z.object({ type: z.literal('crash-at'), point: z.enum(crashPoints) }),
  z.object({ type: z.enum(misdeliveryTypes), peer: z.string(), rate: z.number().min(0).max(1) }),
  z.object({ type: z.literal('pace'), pace: z.enum(paces) }),
  z.object({ type: z.literal('let-through'), peer: z.string() }),
]);

/**
 * Serves a node's keeper (the object that starts, stops and signals the node) over HTTP, so that the console can inject
 * faults in another container without a Docker socket.
 */
export function serveKeeper(keeper: Keeper, options: ServerOptions): Server {
  const server = createServer(options);

  server.get('/process', () => keeper.describe());

  server.get('/health', async () => {
    const { up, id, state } = await keeper.describe();
    if (!up) throw new ProblemError(503, 'unavailable', `${id} is ${state}.`);
    return { ok: true };
  });

  server.post('/faults', { schema: { body: keeperFault } }, async ({ body }) => {
    await keeper.inject(body);
    return { ok: true };
  });

  server.get('/events', (_request, reply) => {
    const { raw } = reply.hijack();
    raw.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
    const stopWatching = keeper.watch((event) => {
      if (raw.writableLength < maxUnsentBytes) raw.write(`${JSON.stringify(event)}\n`);
    });
    raw.once('close', stopWatching);
  });

  return server;
}
