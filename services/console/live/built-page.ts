import { join } from 'node:path';
import { packageRoot } from '../../../shared/runtime/package-root.ts';

export const pageFolder = join(packageRoot, 'dist', 'page');

export const notBuilt = 'The page has not been built. Run "npm run build".';

/** The page's content security policy, whoever serves it: nothing from another host, and no text run as code. */
export const pagePolicy = [
  "default-src 'none'",
  ...['script', 'style', 'font', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
].join('; ');
