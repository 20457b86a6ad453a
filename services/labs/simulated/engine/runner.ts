import type { Node } from '../../../../shared/model/node.ts';
import { type Ask, encode, type GuestOrder, type GuestReport } from './orders.ts';
import type { StudentEngine } from './student-engine.ts';

/** Carries orders to the student's module in one process of a node. */
export interface Runner {
  take(node: Node, order: GuestOrder, ask: Ask): GuestReport;
}

export type Print = (node: Node, line: string) => void;

/** In a real process the module is run once, and its variables last as long as the process. */
export function liveRunner(sandbox: StudentEngine, print: Print): Runner {
  sandbox.boot();
  return {
    take(node, order, ask) {
      const report = sandbox.run(encode(order), ask);
      for (const line of report.printed) print(node, line);
      return report;
    },
  };
}
