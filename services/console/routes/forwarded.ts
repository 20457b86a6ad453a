import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { nodeRoutes } from '../../../shared/api/routes.ts';
import { noSuch } from '../../../shared/api/suggest.ts';
import { transferView } from '../../../shared/api/transfers.ts';
import { bodyBudget, chargeForBody } from '../../../shared/http/body-budget.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { limits } from '../../../shared/model/limits.ts';
import { findAtm, type NodeId } from '../../../shared/model/network.ts';
import { confirmTransfers } from '../confirm-transfers.ts';
import type { ConsoleContext } from '../context.ts';

/** The time-out for a forwarded request. It matters only if the node is frozen and its supervisor does not know. */
const answerWithinMs = 20_000;
const requestHeaders = ['content-type', 'idempotency-key'];
const answerHeaders = ['content-type', 'idempotent-replayed', 'retry-after'];

/** Accounts and statements are not forwarded, because the console reads those from the databases itself. */
type ForwardedRoute = Exclude<keyof typeof nodeRoutes, 'getAccount' | 'getStatement'>;

type ForwardedRequest = FastifyRequest<{
  Params: { id: string };
  Querystring: { wait?: string };
  Body: Buffer | undefined;
}>;

/**
 * Passes requests on to the nodes unchanged. The node validates each one, so a request is treated the same whether it
 * is sent to the console or straight to the node.
 */
export function addForwardedRoutes(server: Server, context: ConsoleContext): void {
  const { control, nodes } = context;
  const { definition } = control;
  const longestAtmWaitMs = Math.max(0, ...definition.atms.map((atm) => atm.timeoutMs));
  const clearing = (): NodeId => definition.clearing;

  function atm(id: string): NodeId {
    if (findAtm(definition, id)) return id;
    const known = definition.atms.map((other) => other.id);
    throw new ProblemError(404, 'unknown-atm', noSuch('ATM', id, known));
  }

  const destinations: Record<ForwardedRoute, (id: string) => NodeId> = {
    submitTransfer: clearing,
    submitBatch: clearing,
    getTransfer: clearing,
    openAccount: clearing,
    closeAccount: clearing,
    withdraw: atm,
  };

  async function forward(node: NodeId, request: ForwardedRequest, reply: FastifyReply): Promise<Buffer> {
    const askedWaitMs = Math.min(Number(request.query.wait) || 0, limits.maxWaitSeconds) * 1000;
    const { status, headers, body } = await nodes.send(node, {
      // Ask the node with GET. For a HEAD request, Fastify then drops the body from our own answer.
      method: request.method === 'HEAD' ? 'GET' : request.method,
      path: request.url,
      headers: pick(request.headers, requestHeaders),
      body: request.body,
      caller: request.socket,
      longPoll: askedWaitMs > 0,
      withinMs: answerWithinMs + Math.max(askedWaitMs, longestAtmWaitMs),
    });
    reply.code(status).headers(pick(headers, answerHeaders));
    return body;
  }

  /** Checks the status against the ledgers, as a user's handler may report a message processed and post nothing. */
  async function getConfirmedTransfer(request: ForwardedRequest, reply: FastifyReply): Promise<Buffer> {
    const body = await forward(clearing(), request, reply);
    if (reply.statusCode !== 200) return body;
    const [view] = await confirmTransfers(context, [transferView.parse(JSON.parse(body.toString()))]);
    return Buffer.from(JSON.stringify(view));
  }

  server.register(async (scope) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', { parseAs: 'buffer' }, async (request: FastifyRequest, body: Buffer) => {
      chargeForBody(request, body.length);
      return body;
    });
    for (const name of Object.keys(destinations) as ForwardedRoute[]) {
      scope.route({
        method: nodeRoutes[name].method,
        url: nodeRoutes[name].url,
        ...(name === 'submitBatch' && {
          bodyLimit: limits.maxBatchBodyBytes,
          onRequest: bodyBudget(limits.maxOpenBatchBytes),
        }),
        handler:
          name === 'getTransfer' && control.replacedHandlers
            ? getConfirmedTransfer
            : (request: ForwardedRequest, reply) => forward(destinations[name](request.params.id), request, reply),
      });
    }
  });
}

function pick(headers: IncomingHttpHeaders, names: readonly string[]): IncomingHttpHeaders {
  const picked: IncomingHttpHeaders = {};
  for (const name of names) if (headers[name] !== undefined) picked[name] = headers[name];
  return picked;
}
