import { exec } from 'node:child_process';
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packageRoot } from '../../../shared/runtime/package-root.ts';

/** A handout's hints are its section of that name. The last of them is the answer. */
export function withoutHints(handout: string): string {
  return handout.replace(/^## Hints\b.*?(?=^## |(?!.))/ims, '');
}

export async function removeHints(handoutPath: string): Promise<void> {
  await writeFile(handoutPath, withoutHints(await readFile(handoutPath, 'utf8')));
}

/** The page has the handouts of labs 1 to 8 as HTML, inside one of its scripts. */
export async function removeHintsFromPage(folder: string): Promise<void> {
  for (const name of (await readdir(join(folder, 'assets'))).filter((one) => one.endsWith('.js'))) {
    const path = join(folder, 'assets', name);
    await writeFile(path, (await readFile(path, 'utf8')).replace(/<h3>Hints<\/h3>.*?(?=<h3>)/gs, ''));
  }
}

/** This copy of queuebank as a file that npm installs. With no hints in it, no option can bring them back. */
export async function studentPackage(hints: boolean): Promise<{ name: string; bytes: Uint8Array }> {
  const folder = await mkdtemp(join(tmpdir(), 'queuebank-package-'));
  try {
    // The scripts build from sources, which the package lacks.
    const { scripts: _, ...manifest } = JSON.parse(await readFile(join(packageRoot, 'package.json'), 'utf8'));
    await writeFile(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
    for (const path of [...manifest.files.filter((one: string) => !one.startsWith('!')), 'README.md', 'LICENSE']) {
      await cp(join(packageRoot, path), join(folder, path), { recursive: true });
    }
    const course = join(folder, 'services/labs/course');
    for (const path of hints ? [] : await readdir(course, { recursive: true })) {
      if (path.endsWith('README.md')) await removeHints(join(course, path));
    }
    if (!hints) await removeHintsFromPage(join(folder, 'dist/page'));
    const { stdout } = await promisify(exec)('npm pack --silent', { cwd: folder });
    return { name: stdout.trim(), bytes: await readFile(join(folder, stdout.trim())) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
