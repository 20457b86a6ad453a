import type { FastifyReply, FastifyRequest } from 'fastify';
import { Unavailable } from '../model/errors.ts';

/** Bodies up to this size are not counted, because they take less memory than their connection does. */
const negligibleBytes = 4_096;
/** A caller that never reads its answer must not keep its share for ever. */
const maxSilenceMs = 60_000;

const recheckMs = 100;

const shares = new WeakMap<FastifyRequest, (bytes: number) => void>();

type Hook = (request: FastifyRequest, reply: FastifyReply, next: () => void) => void;

/** Bounds the memory that many bodies take together. The result is an `onRequest` hook. */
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
      // The handler of a caller that has hung up still holds the body, and no event tells of its end.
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
    // An answer that is queued behind another on its connection does not close with the connection.
    request.socket.once('close', closed);
    reply.raw.once('close', closed).setTimeout(maxSilenceMs);
    next();
  };
}

/** Once a body has arrived, its real cost takes the place of the declared length. Throws if there is no room. */
export function chargeForBody(request: FastifyRequest, bytes: number): void {
  shares.get(request)?.(bytes);
}

export function hasSizeableBody(request: FastifyRequest): boolean {
  return declaredBytes(request) > negligibleBytes;
}

function declaredBytes({ headers }: FastifyRequest): number {
  return headers['transfer-encoding'] ? Number.POSITIVE_INFINITY : Number(headers['content-length'] ?? 0);
}
