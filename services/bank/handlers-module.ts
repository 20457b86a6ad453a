import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { types } from 'node:util';
import { didYouMean } from '../../shared/api/suggest.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { type Handlers, productionHandlers } from '../../shared/protocol/protocol.ts';

/** Called each time a node starts, so that any state in the handlers' closures is lost in a crash, as memory is. */
export type MakeHandlers = () => Partial<Handlers>;

const handlerNames = Object.keys(productionHandlers);
const example = 'Write: export default { *receive(node, range) { … } }';

/**
 * Loads a user's handlers, for real nodes and the simulator alike. Built-in handlers fill in for missing ones, so a
 * mistake such as a misspelled name is refused: otherwise a test would pass without running the user's code.
 */
export async function loadHandlers(path: string): Promise<MakeHandlers> {
  const url = pathToFileURL(resolve(path)).href;
  try {
    const { default: exported, ...named } = await import(url);
    const make = typeof exported === 'function' ? exported : () => exported;
    checkHandlers(make(), Object.keys(named));
    return make;
  } catch (error) {
    const { code, message = String(error), url: missing } = Object(error) as NodeJS.ErrnoException & { url?: string };
    if (code === 'ERR_UNKNOWN_FILE_EXTENSION') {
      throw new UsageError(`${path}: Give a JavaScript module. For TypeScript, start Node with --import tsx.`);
    }
    throw new UsageError(
      `${path}: ${code === 'ERR_MODULE_NOT_FOUND' && missing === url ? 'There is no such file.' : message}`,
    );
  }
}

function checkHandlers(handlers: object | undefined, namedExports: readonly string[]): void {
  const entries = Object.entries(handlers ?? {});
  const stray = namedExports.find((name) => handlerNames.includes(name) && !entries.some(([used]) => used === name));
  if (stray) throw new Error(`${stray} is a named export, which would never run. ${example}`);
  if (entries.length === 0) throw new Error(`Its default export holds no handlers. ${example}`);
  if (![Object.prototype, null].includes(Object.getPrototypeOf(handlers))) {
    throw new Error(`Its default export must be a plain object: inherited methods would never run. ${example}`);
  }
  for (const [name, handler] of entries) {
    if (!handlerNames.includes(name)) {
      throw new Error(
        `${name} is not a handler.${didYouMean(name, handlerNames)} They are ${handlerNames.join(', ')}.`,
      );
    }
    if (typeof handler !== 'function' || types.isAsyncFunction(handler)) {
      throw new Error(`${name} must be a generator function, and not an async one. ${example}`);
    }
  }
}
