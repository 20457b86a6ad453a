import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { AuditStreamLine } from '../../../shared/api/audit.ts';
import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { problemFrom, type Server } from '../../../shared/http/server.ts';
import { Unavailable } from '../../../shared/model/errors.ts';
import type { ConsoleContext } from '../context.ts';

export function addAuditRoutes(server: Server, { auditor }: ConsoleContext): void {
  server.route({ ...consoleRoutes.audit, handler: (_request, reply) => auditor.full({ signal: callerLeft(reply) }) });

  server.get(consoleRoutes.streamAudit.url, async (_request, reply) => {
    const lines = new PassThrough();
    const write = (line: AuditStreamLine): unknown => lines.write(`${JSON.stringify(line)}\n`);
    auditor
      .full({ signal: callerLeft(reply), onProgress: (progress) => write({ progress }) })
      .then(
        (report) => write({ report }),
        (error) => write({ error: problemFrom(error) }),
      )
      .finally(() => lines.end());
    return reply.type('application/x-ndjson').send(lines);
  });
}

function callerLeft(reply: FastifyReply): AbortSignal {
  const left = new AbortController();
  reply.raw.once('close', () => left.abort(new Unavailable('Nobody waits for this audit any more.')));
  return left.signal;
}
