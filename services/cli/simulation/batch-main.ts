import { type Batch, runBatch } from './batch.ts';
import { loadProgram } from './program.ts';

// A child process that simulates batches of seeds for `sim --runs`. It ends when its parent disconnects.

process.on('message', async (batch: Batch) => {
  const tally = runBatch(await loadProgram(batch.settings.handlers), batch);
  process.send?.({ ...tally }, () => {});
});
