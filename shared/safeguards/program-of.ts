import { isCutOff } from '../protocol/atm/withdraw.ts';
import { createProtocol, type Handlers } from '../protocol/protocol.ts';
import { firstStatusOf, statusOf } from '../protocol/status.ts';
import { checkAudit } from '../sim/checks/audit.ts';
import type { ScenarioProgram } from '../sim/simulated-world.ts';

/** A function is called at every start of a worker, so that its variables are lost in a crash. */
export type Replacements = Partial<Handlers> | (() => Partial<Handlers>);

/** The protocol that production runs, with any replacements, as the simulator takes it. */
export function programOf(replacements: Replacements = {}): ScenarioProgram {
  const boot: ScenarioProgram['boot'] = () =>
    createProtocol(typeof replacements === 'function' ? replacements() : replacements);
  return { boot, statusOf, firstStatusOf, isCutOff, checkSettled: checkAudit };
}
