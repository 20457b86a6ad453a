import { maxHeaderSize, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { finished, PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { z } from 'zod';
import type { Problem } from '../api/problem.ts';
import { didYouMean } from '../api/suggest.ts';

export function problemOf(status: number, code: string, detail: string): Problem {
  return { title: STATUS_CODES[status] ?? 'Error', status, code, detail };
}

/** Thrown by a route to answer with an HTTP error, in the "problem details" format of RFC 9457. */
export class ProblemError extends Error {
  readonly problem: Problem;

  constructor(status: number, code: string, detail: string) {
    super(detail);
    this.problem = problemOf(status, code, detail);
  }
}

function withHeadersOf({ status }: Problem, reply: FastifyReply): FastifyReply {
  if (status === 503) reply.header('retry-after', '1');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  return reply.code(status).type('application/problem+json');
}

export function sendProblem(reply: FastifyReply, problem: Problem): FastifyReply {
  return withHeadersOf(problem, reply).send(JSON.stringify(problem));
}

/** Answers at once, but closes only when the upload ends, or the caller would see a reset instead of the answer. */
export function sendProblemMidUpload(reply: FastifyReply, problem: Problem): FastifyReply {
  const json = Buffer.from(JSON.stringify(problem));
  const answer = new PassThrough();
  answer.write(json);
  finished(reply.request.raw.resume(), () => answer.end());
  return withHeadersOf(problem, reply).header('content-length', json.length).send(answer);
}

const maxIssuesShown = 5;
const maxFieldShownLength = 64;

/** One sentence for each thing wrong with `subject`, such as "amount must have at most two decimals." */
export function describeIssues(error: z.ZodError, schema: z.ZodType, subject: string): string {
  const fields = 'shape' in schema ? Object.keys(schema.shape as object) : [];
  const describe = (issue: z.core.$ZodIssue): string => {
    if (issue.code === 'unrecognized_keys') {
      // A message that ends like a sentence was written by the schema itself, and is better than the one made below.
      if (/[.?]$/.test(issue.message)) return issue.message;
      const field = (issue.keys[0] ?? '').slice(0, maxFieldShownLength);
      const noun = subject === 'The querystring' ? 'query parameter' : 'field';
      return `There is no ${noun} ${JSON.stringify(field)}.${didYouMean(field, fields)}`;
    }
    const path = issue.path.join('.');
    if (path === '' && issue.code === 'invalid_type') return `${subject} must be a JSON object.`;
    const name = path === 'idempotency-key' ? 'The Idempotency-Key header' : path || subject;
    return `${name}${/^[a-z]/.test(issue.message) ? '' : ':'} ${issue.message}${/[.?]$/.test(issue.message) ? '' : '.'}`;
  };
  return error.issues.slice(0, maxIssuesShown).map(describe).join(' ');
}

/** Answers, on the bare connection, a request that Node could not read to its end. */
export function refuseUnreadable(code: string, socket: Socket, receiveWithinMs: number): void {
  const problem = problemFor(code, receiveWithinMs);
  const body = JSON.stringify(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${problem.title}`,
    'Content-Type: application/problem+json',
    `Content-Length: ${Buffer.byteLength(body)}`,
    'Connection: close',
  ];
  if (socket.writable) socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}

function problemFor(code: string, receiveWithinMs: number): Problem {
  switch (code) {
    case 'ERR_HTTP_REQUEST_TIMEOUT':
      return problemOf(408, 'too-slow', `The request did not arrive in full within ${receiveWithinMs / 1000} s.`);
    case 'HPE_HEADER_OVERFLOW':
      return problemOf(431, 'too-large', `The URL and headers are larger than ${maxHeaderSize} bytes.`);
    default:
      return problemOf(400, 'bad-request', 'The request is not valid HTTP.');
  }
}
