import { isCutOff } from '../../../shared/protocol/handlers/withdraw.ts';
import { createProtocol, type Handlers } from '../../../shared/protocol/protocol.ts';
import { firstStanding, standing } from '../../../shared/protocol/rules/status.ts';
import { checkAudit } from '../../../shared/sim/checks/audit.ts';
import type { ScenarioProgram } from '../../../shared/sim/simulated-world.ts';
import { loadHandlers, type MakeHandlers } from '../../node/handlers-module.ts';

export type Replacements = Partial<Handlers> | MakeHandlers;

/** The protocol that production runs, with any replacements, as the simulator takes it. */
export function programOf(replacements: Replacements = {}): ScenarioProgram {
  const boot = (): ReturnType<typeof createProtocol> => createProtocol(handlersOf(replacements));
  return { boot, standing, firstStanding, isCutOff, checkSettled: checkAudit };
}

export async function loadProgram(handlersFile: string | undefined): Promise<ScenarioProgram> {
  return programOf(handlersFile === undefined ? {} : await loadHandlers(handlersFile));
}

function handlersOf(replacements: Replacements): Partial<Handlers> {
  return typeof replacements === 'function' ? replacements() : replacements;
}
