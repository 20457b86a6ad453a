import { mkdtempSync, openSync, readFileSync, watchFile, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { removeAtExit } from '../../../../shared/host/processes/reaper.ts';
import { UsageError } from '../../../../shared/model/errors.ts';
import type { NetworkDefinition } from '../../../../shared/model/network.ts';
import { compiledFile } from '../../lab-files.ts';
import { labNetwork } from '../../lab-network.ts';
import { installedEngine } from '../engine/installed-engine.ts';
import { StudentEngine } from '../engine/student-engine.ts';
import { StudentError } from '../engine/student-error.ts';
import { openFolder, readStudentFile } from '../read-folder.ts';
import type { LiveLab } from './live-handlers.ts';

export interface PreparedLab {
  readonly definition: NetworkDefinition;
  readonly handlersModule: string;
  /** Empty, so that the damage from one run does not outlive the fix. */
  readonly dataDirectory: string;
  readonly banner: string;
}

/** Takes a copy of the student's file, so that a node that restarts in the middle of an edit still starts. */
export async function prepareLab(directory: string, print: (line: string) => void): Promise<PreparedLab> {
  const { lab, solutionPath } = await openFolder(directory);
  const source = await readStudentFile(solutionPath);
  try {
    (await StudentEngine.open(source, installedEngine())).boot();
  } catch (error) {
    throw error instanceof StudentError ? new UsageError(error.message) : error;
  }

  const scratch = mkdtempSync(join(tmpdir(), 'queuebank-lab-'));
  await removeAtExit({ type: 'directory', path: scratch });
  const live: LiveLab = { labId: lab.id, source, outputFile: join(scratch, 'output.txt') };
  const handlersModule = join(scratch, 'handlers.mjs');
  writeFileSync(
    handlersModule,
    `import { liveHandlers } from ${JSON.stringify(pathToFileURL(compiledFile('simulated/live/live-handlers.js')))};\n` +
      `export default await liveHandlers(${JSON.stringify(live)});\n`,
  );

  // Reading a descriptor goes on from where the last read ended.
  const output = openSync(live.outputFile, 'w+');
  watchFile(live.outputFile, { interval: 100, persistent: false }, () => {
    for (const line of readFileSync(output, 'utf8').split('\n')) if (line) print(line);
  });

  return {
    definition: labNetwork,
    handlersModule,
    dataDirectory: join(scratch, 'data'),
    banner: `Lab "${lab.title}": running ${solutionPath}. After an edit, stop this and start it again.`,
  };
}
