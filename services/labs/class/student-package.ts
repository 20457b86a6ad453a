import { exec } from 'node:child_process';
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packageRoot } from '../../../shared/runtime/package-root.ts';
import { labs, solutionFile } from '../labs.ts';
import { starterOf } from '../simulated/lab-material.ts';

/** A handout's hints are its section of that name. The last of them is the answer. */
export const hintsSection = /(^## Hints\b.*?(?=^## |(?!.)))/ims;

/** The page keeps the hints of labs 1 to 8 in assets of their own, and does without any that is missing. */
export const hintsAsset = /\bhints-[\w-]+\.json$/;

export async function removeHints(handoutPath: string): Promise<void> {
  await writeFile(handoutPath, (await readFile(handoutPath, 'utf8')).replace(hintsSection, ''));
}

/** This copy of queuebank as a file that npm installs. With no hints in it, no option can bring them back. */
export async function studentPackage(hints: boolean): Promise<{ name: string; bytes: Uint8Array }> {
  const folder = await mkdtemp(join(tmpdir(), 'queuebank-package-'));
  try {
    // The scripts build from sources, which the package lacks.
    const { scripts: _, ...manifest } = JSON.parse(await readFile(join(packageRoot, 'package.json'), 'utf8'));
    await writeFile(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
    const filter = (path: string): boolean => hints || !hintsAsset.test(path);
    for (const path of [...manifest.files.filter((one: string) => !one.startsWith('!')), 'README.md', 'LICENSE']) {
      await cp(join(packageRoot, path), join(folder, path), { recursive: true, filter });
    }
    const course = join(folder, 'services/labs');
    for (const path of hints ? [] : await readdir(course, { recursive: true })) {
      if (path.endsWith('README.md')) await removeHints(join(course, path));
    }
    for (const { id } of labs) {
      await writeFile(join(course, 'simulated/course', id, solutionFile), starterOf(id, { hints }));
    }
    const { stdout } = await promisify(exec)('npm pack --silent', { cwd: folder });
    return { name: stdout.trim(), bytes: await readFile(join(folder, stdout.trim())) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
