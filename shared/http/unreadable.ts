import { maxHeaderSize } from 'node:http';
import type { Socket } from 'node:net';
import type { Problem } from '../api/problem.ts';
import { problemOf } from './problems.ts';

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
