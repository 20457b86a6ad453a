import { isAscii } from 'node:buffer';
import type { FastifyRequest } from 'fastify';
import { limits } from '../model/limits.ts';
import { chargeForBody } from './body-budget.ts';
import { ProblemError } from './problems.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });
const [quote, backslash, comma, openList, closeList, openObject, closeObject] = Buffer.from('"\\,[]{}');

/**
 * The most JSON values in a body. A transfer in a batch is an object of at most six fields, so eight each is enough.
 */
const maxValues = 8 * limits.maxBatchTransfers;
/** The nesting depth of the transfers in a batch: `{ "transfers": [ ... ] }`. */
const itemDepth = 2;

export function parseJsonBody(request: FastifyRequest, body: Buffer): unknown {
  if (body.length === 0) return undefined;
  const { items, values } = measure(body);
  // Estimates memory from the number of items too, because ten thousand invalid items fit in 20 kB and produce as large
  // an answer as a full batch.
  const fullness = Math.min(1, Math.max(items / limits.maxBatchTransfers, values / maxValues));
  // V8 stores a whole string with two bytes a character if it holds even one wide character.
  const textBytes = isAscii(body) && !body.includes('\\u') ? body.length : 2 * body.length;
  chargeForBody(request, Math.max(textBytes, Math.ceil(fullness * request.routeOptions.bodyLimit)));
  try {
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    throw new ProblemError(400, 'malformed-json', `The body is not valid JSON in UTF-8: ${(error as Error).message}`);
  }
}

/**
 * Counts the values in a body before it is parsed, because a few megabytes of brackets would make `JSON.parse` use
 * hundreds of megabytes.
 */
function measure(body: Buffer): { items: number; values: number } {
  let depth = 0;
  let items = 0;
  let values = 0;
  for (let index = 0; index < body.length; index++) {
    const byte = body[index];
    if (byte === quote) {
      for (index++; index < body.length && body[index] !== quote; index++) if (body[index] === backslash) index++;
    } else if (byte === closeList || byte === closeObject) {
      depth--;
    } else if (byte === comma || byte === openList || byte === openObject) {
      if (byte !== comma && ++depth > limits.maxBodyDepth) {
        throw new ProblemError(400, 'too-deep', `The body is nested more than ${limits.maxBodyDepth} deep.`);
      }
      if (depth === itemDepth) items++;
      if (++values > maxValues) {
        const detail = `The body holds too many values. A batch takes at most ${limits.maxBatchTransfers} transfers.`;
        throw new ProblemError(413, 'too-large', detail);
      }
    }
  }
  return { items, values };
}
