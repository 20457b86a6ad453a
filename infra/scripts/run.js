// `run.js PROGRAM ARGUMENTS` installs and builds what is missing, and then becomes that program.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildIfStale, installIfMissing, root } from './checkout.js';

installIfMissing();
buildIfStale();

// In this same process, so that signals and the exit status need no passing on.
const program = join(root, process.argv[2]);
process.argv.splice(1, 2, program);
await import(pathToFileURL(program).href);
