import { inspect } from 'node:util';
import { defineConfig, type Plugin } from 'vite';
import { tourIds } from '../../shared/live/tours/catalog.ts';
import { readShippedScenario } from '../console/shipped-scenarios.ts';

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

export default defineConfig({
  base: './',
  plugins: [content('tours', readTours)],
  build: {
    outDir: '../../dist/page',
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.txt' },
  },
});
