import { readdirSync, readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { Marked } from 'marked';
import { defineConfig, type Plugin, type Rolldown } from 'vite';
import { hintsSection } from '../labs/class/student-package.ts';
import { labs } from '../labs/labs.ts';
import { handoutFor, primerFor, starterOf, typeFilesOf } from '../labs/simulated/lab-material.ts';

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

const chapters = virtual('chapters', async () =>
  JSON.stringify(load(readFileSync(new URL('chapters/chapters.yaml', import.meta.url), 'utf8'))),
);

// The page's own name is its first heading.
const markdown = new Marked({ walkTokens: (token) => void (token.type === 'heading' && token.depth++) });

const htmlOf = (text: string): string => markdown.parse(text, { async: false });

/**
 * What `queuebank lab new` gives a student, and nothing else. Each lab is two files, one with its hints and one without,
 * so that `queuebank site` publishes a lab by copying a file. The module gives their addresses.
 */
const course = virtual('course', async (build) => {
  const emit = (name: string, value: unknown): string =>
    `import.meta.ROLLUP_FILE_URL_${build.emitFile({ type: 'asset', name, source: JSON.stringify(value) })}`;
  const entries = labs.map((lab) => {
    const handout = handoutFor('browser', lab.id);
    const material = (hints: boolean): unknown => ({
      handout: htmlOf(hints ? handout : handout.replace(hintsSection, '')),
      starter: starterOf(lab.id, { hints }),
      types: Object.values(typeFilesOf(lab)).join('\n'),
    });
    return `'${lab.id}': [${emit(`hints-${lab.id}.json`, material(true))}, ${emit(`lab-${lab.id}.json`, material(false))}]`;
  });
  return `{ primer: ${JSON.stringify(htmlOf(primerFor('browser')))}, files: { ${entries.join(', ')} } }`;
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
  plugins: [chapters, course],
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
