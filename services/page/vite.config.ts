import { readdirSync, readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { Marked } from 'marked';
import { defineConfig, type Plugin } from 'vite';
import { tourIds } from '../../shared/live/tours/catalog.ts';
import { readShippedScenario } from '../console/shipped-scenarios.ts';
import { labFile } from '../labs/lab-files.ts';
import { labs, solutionFile } from '../labs/labs.ts';

/** A module whose default export is worked out when the page is built. `content.d.ts` gives its type. */
function content(name: string, read: () => Promise<unknown>): Plugin {
  const id = `virtual:${name}`;
  // Unlike JSON, this keeps amounts as the big integers that they are.
  const literal = { depth: null, maxArrayLength: null, maxStringLength: null };
  return {
    name: id,
    resolveId: (wanted) => (wanted === id ? `\0${id}` : undefined),
    load: async (wanted) => (wanted === `\0${id}` ? `export default ${inspect(await read(), literal)};` : undefined),
  };
}

async function readTours(): Promise<unknown> {
  return Object.fromEntries(await Promise.all(tourIds.map(async (id) => [id, await readShippedScenario(id)])));
}

/** What `queuebank lab new` gives a student, and nothing else: no solution is among it. */
async function readCourse(): Promise<unknown> {
  const read = (path: string): string => readFileSync(labFile(`course/${path}`), 'utf8');
  // The page's own name is its first heading.
  const markdown = new Marked({ walkTokens: (token) => void (token.type === 'heading' && token.depth++) });
  const contents = labs.map(({ id, types }) => [
    id,
    {
      handoutHtml: markdown.parse(read(`${id}/README.md`)),
      starter: read(`${id}/${solutionFile}`),
      types: ['common', ...types].map((name) => `types/${name}.d.ts`).map((name) => ({ name, text: read(name) })),
    },
  ]);
  return Object.fromEntries(contents);
}

/** Vite lists the licences of the page's own bundle, but not those of a worker's. */
const workerLicenses: Plugin = {
  name: 'worker-licenses',
  generateBundle() {
    const folders = new Set(
      [...this.getModuleIds()].flatMap((id) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []),
    );
    const notices = [...folders].sort().flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => /^licen[cs]e/i.test(name))
        .map((name) => `## ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${name}`, 'utf8')}`),
    );
    this.emitFile({ type: 'asset', fileName: 'assets/licenses-of-the-grader.txt', source: notices.join('\n\n') });
  },
};

export default defineConfig({
  base: './',
  plugins: [content('tours', readTours), content('course', readCourse)],
  worker: { format: 'es', plugins: () => [workerLicenses] },
  build: {
    outDir: '../../dist/page',
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // The labs' editor, which no first view loads.
    chunkSizeWarningLimit: 700,
    license: { fileName: 'licenses.txt' },
  },
});
