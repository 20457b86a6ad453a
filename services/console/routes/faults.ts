import { z } from 'zod';
import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { faultProblem } from '../../../shared/api/faults.ts';
import { problems } from '../../../shared/api/problem.ts';
import { ProblemError } from '../../../shared/http/problems.ts';
import type { Server } from '../../../shared/http/server.ts';
import { whyIdle } from '../../../shared/scenario/idle-fault.ts';
import type { ConsoleContext } from '../context.ts';
import { liftFaults } from '../lift-faults.ts';

export const liftFaultsRoute = {
  method: 'POST',
  url: '/v1/faults/lift',
  schema: {
    summary: 'End every fault in force, and disarm every crash point',
    response: { 200: z.object({ ok: z.literal(true) }), ...problems },
  },
} as const;

export function addFaultRoutes(server: Server, context: ConsoleContext): void {
  const { control, nodes } = context;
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

  server.route({
    ...liftFaultsRoute,
    async handler() {
      await liftFaults(context);
      return { ok: true as const };
    },
  });
}
