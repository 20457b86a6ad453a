import Fastify, {
  type FastifyBaseLogger,
  type FastifyError,
  type FastifyInstance,
  type FastifyRequest,
  type RawReplyDefaultExpression,
  type RawRequestDefaultExpression,
  type RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { Logger } from 'pino';
import type { z } from 'zod';
import type { Problem } from '../api/problem.ts';
import { Unavailable, UsageError } from '../model/errors.ts';
import { limits } from '../model/limits.ts';
import { bodyBudget, hasSizeableBody } from './body-budget.ts';
import { guard, isLoopback, refuseOpenListening } from './guards.ts';
import { parseJsonBody } from './json-body.ts';
import {
  describeIssues,
  ProblemError,
  problemOf,
  refuseUnreadable,
  sendProblem,
  sendProblemMidUpload,
} from './problems.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /**
     * The route needs no token. It reveals nothing about the network, and a browser must load it before the user can
     * enter a token.
     */
    tokenless?: boolean;
  }
}

export type Server = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export interface ServerOptions {
  /** The address that the server will listen on. Any but a loopback address requires a token. */
  readonly host: string;
  readonly token?: string | undefined;
  /**
   * Set in a container whose port is published only on the host's loopback. Requests to localhost then need no token.
   */
  readonly publishedOnLoopback?: boolean | undefined;
  /** How long a client has to send a request's headers and body. The answer may take any time. */
  readonly receiveWithinMs?: number;
  readonly log: Logger;
}

/** Creates a Fastify server with what all ours share: access checks, size limits, validation and error format. */
export function createServer(options: ServerOptions): Server {
  const { host, token, publishedOnLoopback, receiveWithinMs = limits.receiveWithinMs, log } = options;
  refuseOpenListening(host, token);
  const server = Fastify({
    bodyLimit: limits.maxBodyBytes,
    // A URL may hold an idempotency key of 255 characters, every one of them percent-encoded.
    routerOptions: { maxParamLength: 4 * limits.maxKeyLength },
    requestTimeout: receiveWithinMs,
    // Node ignores a time-out for the request that is shorter than the one for its headers.
    http: { headersTimeout: receiveWithinMs, connectionsCheckingInterval: Math.ceil(receiveWithinMs / 10) },
    clientErrorHandler: ({ code }, socket) => refuseUnreadable(code, socket, receiveWithinMs),
    forceCloseConnections: true,
    return503OnClosing: false,
    frameworkErrors: (error, _request, reply) => sendProblem(reply, problemOf(400, 'bad-url', error.message)),
  });

  const reserveBody = bodyBudget(limits.maxOpenBodyBytes, 'large requests');
  server.addHook('onRequest', (request, reply, next) => {
    if (token !== undefined && request.routeOptions.config.tokenless) return next();
    const local = publishedOnLoopback && isLoopback(request.headers.host ?? '');
    const problem = guard(request.method, request.headers, local ? undefined : token);
    if (problem) sendProblem(reply, problem);
    else if (hasSizeableBody(request) && request.routeOptions.bodyLimit === limits.maxBodyBytes) {
      reserveBody(request, reply, next);
    } else next();
  });

  server.removeAllContentTypeParsers();
  server.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    async (request: FastifyRequest, body: Buffer) => parseJsonBody(request, body),
  );
  server.setValidatorCompiler<z.ZodType>(({ schema, httpPart }) => (input) => {
    const { data, error } = schema.safeParse(input);
    if (!error) return { value: data };
    return { error: new ProblemError(400, 'invalid-request', describeIssues(error, schema, `The ${httpPart}`)) };
  });
  // TypeScript has already checked each answer's type against its schema, so it is not validated again here.
  server.setSerializerCompiler(() => (answer) => JSON.stringify(answer));

  server.setNotFoundHandler((request, reply) =>
    sendProblem(reply, problemOf(404, 'no-route', `There is no route ${request.method} ${request.url}.`)),
  );
  server.setErrorHandler((error: FastifyError, request, reply) => {
    const problem = problemFrom(error, request.routeOptions.bodyLimit);
    if (problem.status === 500) log.error({ err: error, route: request.routeOptions.url }, 'a request failed');
    return problem.status === 413 ? sendProblemMidUpload(reply, problem) : sendProblem(reply, problem);
  });
  return server.withTypeProvider<ZodTypeProvider>();
}

export function problemFrom(error: FastifyError, bodyLimit: number = limits.maxBodyBytes): Problem {
  const status = error.statusCode ?? 500;
  if (error instanceof ProblemError) return error.problem;
  if (error instanceof Unavailable) return problemOf(503, 'unavailable', error.message);
  if (error instanceof UsageError) return problemOf(422, 'refused', error.message);
  if (status === 413) return problemOf(413, 'too-large', `The body is larger than ${bodyLimit} bytes.`);
  if (status === 415) return problemOf(415, 'not-json', 'Send JSON, with "Content-Type: application/json".');
  if (status < 500) return problemOf(status, 'bad-request', error.message);
  return problemOf(500, 'internal-error', 'The server failed. Its log has the cause.');
}
