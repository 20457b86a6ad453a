import { join } from 'node:path';
import { packageRoot } from '../../shared/runtime/package-root.ts';

/** A file that ships as it is written: a handout, a starter, or the sandbox's guest. */
export function labFile(path: string): string {
  return join(packageRoot, 'services/labs', path);
}

/** A module that another process runs. */
export function compiledFile(path: string): string {
  return join(packageRoot, 'dist/services/labs', path);
}
