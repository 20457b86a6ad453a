import { programOf } from '../../../shared/safeguards/program-of.ts';
import type { ScenarioProgram } from '../../../shared/sim/simulated-world.ts';
import { loadHandlers } from '../../bank/handlers-module.ts';

export async function loadProgram(handlersFile: string | undefined): Promise<ScenarioProgram> {
  return programOf(handlersFile === undefined ? {} : await loadHandlers(handlersFile));
}
