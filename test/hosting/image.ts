import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageRoot } from '../../shared/runtime/package-root.ts';

/**
 * Follows a Dockerfile in plain folders, and returns the last stage's working directory. Files are copied
 * and built as it says. In place of an install, the packages that it would leave are linked from this checkout.
 */
export function followDockerfile(dockerfile: string, folder: string): string {
  const stages = new Map<string, string>();
  let stage = '';
  let pruned = false;
  for (const line of readFileSync(dockerfile, 'utf8').split('\n')) {
    const [instruction, ...words] = line.split(' ');
    if (instruction === 'FROM') {
      stage = join(folder, `stage-${stages.size}`);
      stages.set(words[2] ?? 'last', stage);
    } else if (instruction === 'COPY') {
      const from = words[0]?.startsWith('--from=') ? stages.get(String(words.shift()).slice(7)) : packageRoot;
      const target = String(words.pop());
      for (const source of words) {
        const to = join(stage, target, target.endsWith('/') ? source : '');
        if (source === '/app/node_modules') linkPackages(stage, pruned ? ['dependencies'] : everyKind);
        else cpSync(join(String(from), source.replace('/app/', '')), to, { recursive: true });
      }
    } else if (line.startsWith('RUN npm ci')) linkPackages(stage, everyKind);
    else if (line.startsWith('RUN npm prune --omit=dev')) pruned = true;
    else if (line.startsWith('RUN npm run')) execFileSync('npm', words.slice(1), { cwd: stage, stdio: 'pipe' });
  }
  return stage;
}

const everyKind = ['dependencies', 'devDependencies'];

function linkPackages(stage: string, kinds: string[]): void {
  const manifest = JSON.parse(readFileSync(join(stage, 'package.json'), 'utf8'));
  for (const name of kinds.flatMap((kind) => Object.keys(manifest[kind]))) {
    const link = join(stage, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(packageRoot, 'node_modules', name), link);
  }
}
