import { type ChildProcess, fork } from 'node:child_process';
import type { Program } from '../../../shared/sim/world.ts';
import { type Batch, runBatch, SeedTally } from './batch.ts';

/** A batch takes about a quarter of a second: short enough to show progress, and long enough to be worth a process. */
const transfersPerBatch = 1_500;
/** Setting up a run costs about as much as this many transfers. */
const overheadTransfers = 10;

/** Runs every seed of `all`, on up to `jobs` cores. */
export async function runSeeds(
  program: Program,
  all: Batch,
  jobs: number,
  onProgress: (tally: SeedTally) => void,
): Promise<SeedTally> {
  const runsPerBatch = Math.ceil(transfersPerBatch / (all.settings.transfers + overheadTransfers));
  const endSeed = all.firstSeed + all.runs;
  const tally = new SeedTally();
  let nextSeed = all.firstSeed;

  const work = async (run: (batch: Batch) => SeedTally | Promise<SeedTally>): Promise<void> => {
    while (nextSeed < endSeed) {
      const batch = { ...all, firstSeed: nextSeed, runs: Math.min(runsPerBatch, endSeed - nextSeed) };
      nextSeed += batch.runs;
      tally.add(await run(batch));
      onProgress(tally);
    }
  };

  const processes = Math.min(jobs, Math.ceil(all.runs / runsPerBatch));
  if (processes === 1) {
    await work((batch) => runBatch(program, batch));
  } else {
    const main = new URL('./batch-main.js', import.meta.url);
    const children = Array.from({ length: processes }, () => fork(main, { serialization: 'advanced' }));
    try {
      await Promise.all(children.map((child) => work((batch) => runIn(child, batch))));
    } finally {
      for (const child of children) child.kill();
    }
  }
  tally.failedSeeds.sort((one, other) => one - other);
  return tally;
}

function runIn(child: ChildProcess, batch: Batch): Promise<SeedTally> {
  return new Promise((resolve, reject) => {
    const seeds = `${batch.firstSeed} to ${batch.firstSeed + batch.runs - 1}`;
    const died = (): void => reject(new Error(`The process that ran seeds ${seeds} died.`));
    child.once('exit', died).once('error', died);
    child.once('message', (tally: SeedTally) => {
      child.off('exit', died).off('error', died);
      resolve(tally);
    });
    child.send(batch);
  });
}
