import { execFileSync } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Site } from '../../services/console/live/static-site.ts';

const path = '/~teacher/week%207/';
const types: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.wasm': 'application/wasm',
  '.svg': 'image/svg+xml',
};

/** The site on a plain file server, deep under a path, which sets no header of its own and knows few types. */
export async function hostSite(...options: string[]) {
  const folder = await mkdtemp(join(tmpdir(), 'queuebank-site-'));
  const command = ['dist/services/cli/main.js', 'site', folder, '--json', ...options];
  const site: Site = JSON.parse(execFileSync(process.execPath, command, { encoding: 'utf8' }));
  /** The compressed size of each file that was asked for. */
  const served = new Map<string, number>();
  const server = createServer(async ({ url = '' }, response) => {
    const file = url.slice(path.length) || 'index.html';
    if (!url.startsWith(path) || !site.files.includes(file)) return response.writeHead(404).end();
    const body = gzipSync(await readFile(join(folder, file)));
    served.set(file, body.length);
    const type = types[extname(file)] ?? 'application/octet-stream';
    response.writeHead(200, { 'content-type': type, 'content-encoding': 'gzip' }).end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => {
    server.close().closeAllConnections();
    return rm(folder, { recursive: true });
  };
  return { ...site, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`, served, close };
}
