import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { faultProblem } from '../../../shared/api/faults.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { ConsoleContext } from '../context.ts';

export function addFaultRoute(server: Server, { control, nodes }: ConsoleContext): void {
  server.route({
    ...consoleRoutes.injectFault,
    async handler({ body: fault }) {
      const problem = faultProblem(fault, control.definition);
      if (problem) throw new ProblemError(422, 'invalid-fault', problem);
      await control.inject(fault);
      await nodes.refresh();
      return { ok: true as const, fault };
    },
  });
}
