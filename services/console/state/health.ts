import type { HealthView, StateView } from '../../../shared/api/state.ts';
import { downOr, troublesOf } from '../../../shared/client/settlement.ts';
import { describeRemedy } from '../../../shared/model/remedy.ts';

/** Well above the time that recovery from any one fault takes. */
const stalledAfterMs = 5_000;

/** A long backlog is healthy while it moves. A short one that does not is not. */
export function healthOf({ nodes, broker, queues, remedies = [] }: StateView): HealthView {
  const problems = nodes.flatMap(troublesOf).map((trouble) => `${trouble.replace(/^the /, 'The ')}.`);
  if (!broker.up || broker.trouble) problems.push(`The broker ${downOr(broker)}.`);
  for (const { name, halted, stalledMs, nq, head } of queues) {
    if (halted) problems.push(`${name} is halted: ${halted}`);
    else if (stalledMs >= stalledAfterMs) {
      problems.push(`${name} has stood at ${nq} of ${head} for ${Math.floor(stalledMs / 1000)} s.`);
    }
  }
  problems.push(...remedies.map(describeRemedy));
  return { ok: problems.length === 0, problems };
}
