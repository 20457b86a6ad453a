import { readFileSync } from 'node:fs';
import variant from '@jitl/quickjs-ng-wasmfile-release-sync';
import { labFile } from '../../lab-files.ts';
import type { JavaScriptEngine } from './student-engine.ts';

export function installedEngine(): JavaScriptEngine {
  // The package's types describe its CommonJS build, whose default export is one level deeper.
  return {
    variant: variant as unknown as JavaScriptEngine['variant'],
    guest: readFileSync(labFile('simulated/engine/guest.js'), 'utf8'),
  };
}
