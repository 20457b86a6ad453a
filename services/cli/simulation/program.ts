import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Refusal } from '../../../shared/model/refusal.ts';
import { isCutOff } from '../../../shared/protocol/handlers/withdraw.ts';
import { createProtocol, type Handlers, productionHandlers } from '../../../shared/protocol/protocol.ts';
import { firstStanding, standing } from '../../../shared/protocol/rules/status.ts';
import { checkAudit } from '../../../shared/sim/checks/audit.ts';
import type { ScenarioProgram } from '../../../shared/sim/simulated-world.ts';

/** A function is called at every start of a worker, so that its variables are lost in a crash. */
export type Replacements = Partial<Handlers> | (() => Partial<Handlers>);

/** The protocol that production runs, with any replacements, as the simulator takes it. */
export function programOf(replacements: Replacements = {}): ScenarioProgram {
  const boot = (): ReturnType<typeof createProtocol> => createProtocol(handlersOf(replacements));
  return { boot, standing, firstStanding, isCutOff, checkSettled: checkAudit };
}

export async function loadProgram(handlersFile: string | undefined): Promise<ScenarioProgram> {
  if (handlersFile === undefined) return programOf();
  try {
    const replacements: Replacements = (await import(pathToFileURL(resolve(handlersFile)).href)).default;
    const handlers = Object.entries(handlersOf(replacements) ?? {});
    if (handlers.length === 0) throw new Error('Its default export holds no handlers.');
    const wrong = handlers.find(
      ([name, value]) => !Object.hasOwn(productionHandlers, name) || typeof value !== 'function',
    );
    if (wrong) throw new Error(`${wrong[0]} is not a handler. They are ${Object.keys(productionHandlers).join(', ')}.`);
    return programOf(replacements);
  } catch (error) {
    const { code, message, url } = error as NodeJS.ErrnoException & { url?: string };
    if (code === 'ERR_UNKNOWN_FILE_EXTENSION') {
      throw new Refusal(`${handlersFile}: Give a JavaScript module. For TypeScript, start Node with --import tsx.`);
    }
    const missing = code === 'ERR_MODULE_NOT_FOUND' && url === pathToFileURL(resolve(handlersFile)).href;
    throw new Refusal(`${handlersFile}: ${missing ? 'There is no such file.' : message}`);
  }
}

function handlersOf(replacements: Replacements): Partial<Handlers> {
  return typeof replacements === 'function' ? replacements() : replacements;
}
