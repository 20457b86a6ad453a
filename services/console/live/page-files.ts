import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { FastifyReply } from 'fastify';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { packageRoot } from '../../../shared/runtime/package-root.ts';

const folder = join(packageRoot, 'dist', 'page');

/** Vite names each asset for its content. The pattern leaves no way out of their folder. */
const assetName = /^[\w-]+\.[a-z0-9]+$/;

const contentTypes: Readonly<Record<string, string>> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

const safetyHeaders = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'font', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    // In a frame, another site could trick its visitor into pressing the buttons.
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

export function addPageFiles(server: Server): void {
  const options = { config: { tokenless: true } };

  server.get('/', options, (_request, reply) =>
    sendFile(reply, 'index.html', 'no-cache', 'The page has not been built. Run "npm run build".'),
  );

  server.get<{ Params: { name: string } }>('/assets/:name', options, ({ params: { name } }, reply) => {
    const missing = 'The page has no such file.';
    if (!assetName.test(name)) throw new ProblemError(404, 'no-file', missing);
    return sendFile(reply, join('assets', name), 'max-age=31536000, immutable', missing);
  });
}

async function sendFile(reply: FastifyReply, path: string, caching: string, missing: string): Promise<Buffer> {
  const content = await readFile(join(folder, path)).catch(() => {
    throw new ProblemError(404, 'no-file', missing);
  });
  const contentType = contentTypes[extname(path)] ?? 'application/octet-stream';
  reply.headers({ ...safetyHeaders, 'cache-control': caching, 'content-type': contentType });
  return content;
}
