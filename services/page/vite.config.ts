import { readdirSync, readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { Marked } from 'marked';
import { defineConfig, type Plugin, type Rolldown } from 'vite';
import { readShippedScenario } from '../../shared/input/shipped-scenarios.ts';
import { tourIds } from '../../shared/live/tours/catalog.ts';
import { hintsSection } from '../labs/class/student-package.ts';
import { labFile } from '../labs/lab-files.ts';
import { type LabId, labs, solutionFile } from '../labs/labs.ts';

/** A module whose default export is worked out when the page is built. `content.d.ts` gives its type. */
function virtual(name: string, expression: (build: Rolldown.PluginContext) => Promise<string>): Plugin {
  const id = `virtual:${name}`;
  return {
    name: id,
    resolveId: (wanted) => (wanted === id ? `\0${id}` : undefined),
    async load(wanted) {
      return wanted === `\0${id}` ? `export default ${await expression(this)};` : undefined;
    },
  };
}

/** Unlike JSON, `inspect` keeps amounts as the big integers that they are. */
function content(name: string, read: () => Promise<unknown>): Plugin {
  return virtual(name, async () => inspect(await read(), { depth: null, maxArrayLength: null, maxStringLength: null }));
}

async function readTours(): Promise<unknown> {
  return Object.fromEntries(await Promise.all(tourIds.map(async (id) => [id, await readShippedScenario(id)])));
}

const readFromCourse = (path: string): string => readFileSync(labFile(`simulated/${path}`), 'utf8');

// The page's own name is its first heading.
const markdown = new Marked({ walkTokens: (token) => void (token.type === 'heading' && token.depth++) });

function handoutOf(id: LabId): Record<'beforeHints' | 'hints' | 'afterHints', string | undefined> {
  const parts = readFromCourse(`course/${id}/README.md`).split(hintsSection);
  const [beforeHints, hints, afterHints] = parts.map((part) => markdown.parse(part, { async: false }));
  return { beforeHints, hints, afterHints };
}

/** What `queuebank lab new` gives a student, and nothing else: no solution is among it. */
async function readCourse(): Promise<unknown> {
  const contents = labs.map(({ id, types }) => {
    const { beforeHints, afterHints = '' } = handoutOf(id);
    const typeFiles = ['common', ...types].map((name) => `types/${name}.d.ts`);
    const starter = readFromCourse(`course/${id}/${solutionFile}`);
    return [
      id,
      { beforeHints, afterHints, starter, types: typeFiles.map((name) => ({ name, text: readFromCourse(name) })) },
    ];
  });
  return Object.fromEntries(contents);
}

/** The hints are a file of their own, which an instructor can leave out. The module gives its address. */
const hints = virtual('hints', async (build) => {
  const source = JSON.stringify(Object.fromEntries(labs.map(({ id }) => [id, handoutOf(id).hints])));
  return `import.meta.ROLLUP_FILE_URL_${build.emitFile({ type: 'asset', name: 'hints.json', source })}`;
});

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
  plugins: [content('tours', readTours), content('course', readCourse), hints],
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
