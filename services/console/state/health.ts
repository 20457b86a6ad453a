import type { HealthView, StateView } from '../../../shared/api/state.ts';

/** Well above the time that recovery from any one fault takes. */
const stalledAfterMs = 5_000;

/** A long backlog is healthy while it moves. A short one that does not is not. */
export function healthOf({ nodes, broker, queues }: StateView): HealthView {
  const problems: string[] = [];
  for (const { id, up, state, cut, database } of nodes) {
    if (!up) problems.push(`${id} is ${state}.`);
    if (cut) problems.push(`${id} is cut off from the broker.`);
    if (!database.up) problems.push(`The database of ${id} is down.`);
  }
  if (!broker.up) problems.push('The broker is down.');
  for (const { name, halted, stalledMs, nq, head } of queues) {
    if (halted) problems.push(`${name} is halted: ${halted}`);
    else if (stalledMs >= stalledAfterMs) {
      problems.push(`${name} has stood at ${nq} of ${head} for ${Math.floor(stalledMs / 1000)} s.`);
    }
  }
  return { ok: problems.length === 0, problems };
}
