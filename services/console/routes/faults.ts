import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { faultProblem, reachablePoints } from '../../../shared/api/faults.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import type { Network } from '../../../shared/model/network.ts';
import type { ConsoleContext } from '../context.ts';

export function addFaultRoute(server: Server, { control, nodes }: ConsoleContext): void {
  server.route({
    ...consoleRoutes.injectFault,
    async handler({ body: fault }) {
      const problem = faultProblem(fault, control.definition);
      if (problem) throw new ProblemError(422, 'invalid-fault', problem);
      await control.inject(fault);
      await nodes.refresh();
      return { ok: true as const, fault, warning: whyIdle(fault, control.definition) };
    },
  });
}

/** Without this, a test that arms the wrong node would pass with no crash in it. */
function whyIdle(fault: Fault, network: Network): string | undefined {
  if (fault.type !== 'crash-at' || reachablePoints(network, fault.node).includes(fault.point)) return undefined;
  return `${fault.node} never reaches ${fault.point}, so it will not crash there.`;
}
