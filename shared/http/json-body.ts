import { limits } from '../model/limits.ts';
import { ProblemError } from './problems.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });
const [quote, backslash, comma, openList, closeList, openObject, closeObject] = Buffer.from('"\\,[]{}');

/** A transfer in a batch has at most six fields. */
const maxValues = 8 * limits.maxBatchTransfers;

export function parseJsonBody(body: Buffer): unknown {
  if (body.length === 0) return undefined;
  refuseHugeStructure(body);
  try {
    return JSON.parse(utf8.decode(body));
  } catch (error) {
    throw new ProblemError(400, 'malformed-json', `The body is not valid JSON in UTF-8: ${(error as Error).message}`);
  }
}

/** A few megabytes of brackets would take JSON.parse hundreds, so they are counted first. */
function refuseHugeStructure(body: Buffer): void {
  let depth = 0;
  let values = 0;
  for (let index = 0; index < body.length; index++) {
    const byte = body[index];
    if (byte === quote) {
      for (index++; index < body.length && body[index] !== quote; index++) if (body[index] === backslash) index++;
    } else if (byte === closeList || byte === closeObject) {
      depth--;
    } else if ((byte === openList || byte === openObject) && ++depth > limits.maxBodyDepth) {
      throw new ProblemError(400, 'too-deep', `The body is nested more than ${limits.maxBodyDepth} deep.`);
    } else if (byte === comma && ++values > maxValues) {
      const detail = `The body holds too many values. A batch takes at most ${limits.maxBatchTransfers} transfers.`;
      throw new ProblemError(413, 'too-large', detail);
    }
  }
}
