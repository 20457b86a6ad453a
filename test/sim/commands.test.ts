import { execFile } from 'node:child_process';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { packageRoot } from '../../shared/runtime/package-root.ts';

const folder = await mkdtemp(join(tmpdir(), 'queuebank-sim-'));
afterAll(() => rm(folder, { recursive: true }));

await writeFile(join(folder, 'no-probes.mjs'), 'export default { *probe() {} };');
await writeFile(join(folder, 'misspelt.mjs'), 'export default { *prob() {} };');
await writeFile(join(folder, 'notes.txt'), '');
await writeFile(join(folder, 'other.json'), '{ "format": "something else" }');

function queuebank(line: string): Promise<{ status: unknown; stdout: string; stderr: string }> {
  const words = [join(packageRoot, 'dist/services/cli/main.js'), ...line.split(' ')];
  return new Promise((resolve) => {
    execFile(process.execPath, words, { cwd: folder }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

const json = async (line: string) => JSON.parse((await queuebank(`${line} --json`)).stdout);

test('sim gives the same result on one core as on two', async () => {
  const { wallMs, ...alone } = await json('sim --seed 5 --runs 160 --transfers 1 --jobs 1');
  expect(alone).toMatchObject({
    ok: true,
    runs: 160,
    failedSeeds: [],
    traceHash: expect.stringMatching(/^[\da-f]{16}$/),
  });
  expect(Math.min(wallMs, alone.events, alone.simulatedMs)).toBeGreaterThan(0);
  expect(await json('sim --seed 5 --runs 160 --transfers 1 --jobs 2')).toMatchObject(alone);
});

test('explore prints its bounds, and whether it finished', async () => {
  const { status, stdout } = await queuebank('explore --crashes 0');
  expect(status).toBe(0);
  expect(stdout).toMatch(/Bounds: +0 crashes, 1 misdelivery.*Finished: [\d,]+ distinct states/s);
  expect(await json('explore --max-states 500')).toMatchObject({ ok: true, complete: false });
});

test('a failure leaves its diagrams and a command that repeats it, and passes once the handler is mended', async () => {
  const { ok, trace } = await json('explore --handlers no-probes.mjs --out traces');
  expect([ok, trace.violation.property]).toEqual([false, 'progress']);
  expect(await readdir(join(folder, 'traces'))).toEqual(
    ['html', 'json', 'mmd', 'svg'].map((end) => `explore-direct.${end}`),
  );
  const replayed = await queuebank(trace.replay.replace('queuebank ', ''));
  expect(replayed).toMatchObject({ status: 1, stdout: expect.stringContaining(trace.violation.message) });
  expect(await queuebank(`sim --replay ${trace.files.json}`)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("ran queuebank's own handlers"),
  });

  // 0.4.0 wrote the same moves under other names.
  const saved = await readFile(resolve(folder, trace.files.json), 'utf8');
  expect(saved).toContain('"serialQueue"');
  const older = saved.replaceAll('"serialQueue"', '"lane"').replaceAll('"backgroundTask"', '"chore"');
  await writeFile(join(folder, 'older.json'), older);
  expect((await queuebank('sim --replay older.json --handlers no-probes.mjs')).stdout).toContain(
    trace.violation.message,
  );
});

test.each([
  ['sim --runs 0', /--runs.*whole number/],
  ['sim --faults meteor', /--faults.*crash, failed-transaction/],
  ['sim --handlers missing.mjs', /missing.mjs: There is no such file/],
  ['sim --handlers misspelt.mjs', /prob is not a handler/],
  ['sim --handlers notes.txt', /Give a JavaScript module/],
  ['sim --replay other.json', /other.json: This is not a trace/],
  ['explore nowhere', /nowhere.*direct, local/],
])('%s is refused in one line', async (line, cause) => {
  const { status, stdout, stderr } = await queuebank(line);
  expect({ status, stdout, lines: stderr.trim().split('\n') }).toEqual({
    status: 2,
    stdout: '',
    lines: [expect.stringMatching(cause)],
  });
});
