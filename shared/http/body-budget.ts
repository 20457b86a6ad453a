import type { FastifyReply, FastifyRequest } from 'fastify';
import { Unavailable } from '../model/errors.ts';

/** Bodies up to this size are not counted, because they take less memory than their connection does. */
const negligibleBytes = 4_096;
/** How long a caller that never reads its answer may keep its share of the memory budget. */
const maxSilenceMs = 60_000;

const recheckMs = 100;

const shares = new WeakMap<FastifyRequest, (bytes: number) => void>();

type Hook = (request: FastifyRequest, reply: FastifyReply, next: () => void) => void;

/** Returns an `onRequest` hook that limits the total size of the request bodies being handled at one time. */
export function bodyBudget(maxBytes: number, subject = 'batches'): Hook {
  let reservedBytes = 0;
  return (request, reply, next) => {
    let ownBytes = 0;
    function resize(bytes: number): void {
      if (reservedBytes - ownBytes + bytes > maxBytes) {
        throw new Unavailable(`Too many ${subject} are under way. This one was not accepted: send it again.`);
      }
      reservedBytes += bytes - ownBytes;
      ownBytes = bytes;
    }
    function release(deadlineMs: number): void {
      // A caller may hang up while its handler still holds the body. No event marks the handler's end, so poll.
      const handling = request.raw.complete && !reply.sent && performance.now() < deadlineMs;
      if (handling) return void setTimeout(release, recheckMs, deadlineMs).unref();
      resize(0);
      shares.delete(request);
    }
    function closed(): void {
      request.socket.off('close', closed);
      release(performance.now() + maxSilenceMs);
    }
    resize(Math.min(declaredBytes(request), request.routeOptions.bodyLimit));
    shares.set(request, resize);
    // Watch the socket too: a pipelined response that still waits its turn gets no `close` event of its own.
    request.socket.once('close', closed);
    reply.raw.once('close', closed).setTimeout(maxSilenceMs);
    next();
  };
}

/** Replaces the declared length of a body by its real cost in memory. Throws if that exceeds the budget. */
export function chargeForBody(request: FastifyRequest, bytes: number): void {
  shares.get(request)?.(bytes);
}

export function hasSizeableBody(request: FastifyRequest): boolean {
  return declaredBytes(request) > negligibleBytes;
}

function declaredBytes({ headers }: FastifyRequest): number {
  return headers['transfer-encoding'] ? Number.POSITIVE_INFINITY : Number(headers['content-length'] ?? 0);
}
