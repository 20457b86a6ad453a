import { type Batch, runBatch } from './batch.ts';
import { loadProgram } from './program.ts';

// One core's share of `sim --runs`. It ends when its parent disconnects.

process.on('message', async (batch: Batch) => {
  const tally = runBatch(await loadProgram(batch.settings.handlers), batch);
  process.send?.({ ...tally }, () => {});
});
