import { fileURLToPath } from 'node:url';

/** The folder that holds package.json. Built code is one level further from it, in dist/. */
export const packageRoot = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../..' : '../../..', import.meta.url),
);
