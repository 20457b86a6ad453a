import type { FastifyReply, FastifyRequest } from 'fastify';
import { Unavailable } from '../runtime/unavailable.ts';

/** Bounds the memory that many large bodies take together. The result is an `onRequest` hook. */
export function bodyBudget(maxBytes: number): (request: FastifyRequest, reply: FastifyReply) => Promise<void> {
  let reservedBytes = 0;
  return async (request, reply) => {
    const { bodyLimit } = request.routeOptions;
    const bytes = Math.min(Number(request.headers['content-length'] ?? bodyLimit), bodyLimit);
    if (reservedBytes + bytes > maxBytes) {
      throw new Unavailable('Too many batches are under way. This one was not accepted: send it again.');
    }
    reservedBytes += bytes;
    reply.raw.once('close', () => {
      reservedBytes -= bytes;
    });
  };
}
