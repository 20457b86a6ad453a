import { readFileSync } from 'node:fs';
import variant from '@jitl/quickjs-ng-wasmfile-release-sync';
import { labFile } from '../../lab-files.ts';
import type { Engine } from './student-engine.ts';

export function installedEngine(): Engine {
  // The package's types describe its CommonJS build, whose default export is one level deeper.
  return {
    variant: variant as unknown as Engine['variant'],
    guest: readFileSync(labFile('simulated/engine/guest.js'), 'utf8'),
  };
}
