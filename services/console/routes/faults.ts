import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { faultProblem } from '../../../shared/api/faults.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import type { Live } from '../../../shared/live/live.ts';
import { whyIdle } from '../../../shared/scenario/run-scenario.ts';
import type { ConsoleContext } from '../context.ts';
import { liftFaults } from '../lift-faults.ts';

export function addFaultRoutes(server: Server, context: ConsoleContext, live: Live): void {
  const { control, nodes } = context;
  server.route({
    ...consoleRoutes.injectFault,
    async handler({ body: fault }) {
      const problem = faultProblem(fault, control.definition);
      if (problem) throw new ProblemError(422, 'invalid-fault', problem);
      await live.intervene({ type: 'fault', fault }, () => control.inject(fault));
      nodes.distrust();
      return { ok: true as const, fault, warning: whyIdle(fault, control.definition) };
    },
  });

  server.route({
    ...consoleRoutes.liftFaults,
    handler: () => live.intervene({ type: 'repair' }, () => liftFaults(context)),
  });
}
