import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { FastifyReply } from 'fastify';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { notBuilt, pageFolder, pagePolicy } from './built-page.ts';

/** The names that Vite gives to built files. The pattern admits no slash or "..", so none can leave their folder. */
const assetName = /^[\w-]+(\.[\w-]+)+$/;

const contentTypes: Readonly<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
  '.woff2': 'font/woff2',
};

const safetyHeaders = {
  // Forbid framing, with which another site could trick its visitors into pressing this page's buttons.
  'content-security-policy': `${pagePolicy}; frame-ancestors 'none'`,
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

/** A web worker obeys the policy sent with its own script. The labs' grader is one, and needs to run WebAssembly. */
const workerPolicy = pagePolicy.replace("script-src 'self'", "$& 'wasm-unsafe-eval'");

export function addPageFiles(server: Server): void {
  const options = { config: { tokenless: true } };

  server.get('/', options, (_request, reply) => sendFile(reply, 'index.html', 'no-cache', notBuilt));

  server.get<{ Params: { name: string } }>('/assets/:name', options, ({ params: { name } }, reply) => {
    const missing = 'The page has no such file.';
    if (!assetName.test(name)) throw new ProblemError(404, 'no-file', missing);
    return sendFile(reply, join('assets', name), 'max-age=31536000, immutable', missing);
  });
}

async function sendFile(reply: FastifyReply, path: string, caching: string, missing: string): Promise<Buffer> {
  const content = await readFile(join(pageFolder, path)).catch(() => {
    throw new ProblemError(404, 'no-file', missing);
  });
  const contentType = contentTypes[extname(path)] ?? 'application/octet-stream';
  reply.headers({ ...safetyHeaders, 'cache-control': caching, 'content-type': contentType });
  if (extname(path) === '.js') reply.header('content-security-policy', workerPolicy);
  return content;
}
