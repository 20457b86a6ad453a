import type { NodeState, QueueState, StateView } from '../api/state.ts';

/** Whether all messages are processed and every killed node is back. A node stopped on purpose may stay down. */
export function isSettled({ idle, nodes }: StateView): boolean {
  return idle && nodes.every(({ state }) => state !== 'starting');
}

/** One sentence for each queue that has work left, with what is known to hold it up. */
export function whyUnsettled(state: StateView): string[] {
  const stuck = state.queues.filter(({ head, nq, halted }) => head !== nq || halted);
  if (stuck.length > 0) return stuck.map((queue) => describeStuck(queue, state));
  const troubles = state.nodes.flatMap(troublesOf).map((trouble) => `No queue has a backlog, but ${trouble}.`);
  return troubles.length > 0 || state.idle ? troubles : ['Money waits to be released from the holding account.'];
}

function describeStuck(queue: QueueState, { nodes, broker }: StateView): string {
  const { name, from, to, head, nq, halted, misdeliveries } = queue;
  const position = `${name} (${from} to ${to}) has processed ${nq} of ${head}`;
  if (halted) return `${position} and is halted: ${halted}`;
  const ends = nodes.filter(({ id }) => id === from || id === to);
  const causes = [
    ...ends.flatMap(troublesOf),
    ...(broker.up
      ? ends.filter(missesBroker).map(({ id }) => `${id} does not reach the broker`)
      : [`the broker ${downOr(broker)}`]),
    ...(misdeliveries.drop > 0 ? [`a fault drops ${Math.round(misdeliveries.drop * 100)}% of its jobs`] : []),
  ];
  return `${position}: ${causes.join(', ') || 'both ends are up, so it is slow, a link is silent or a handler fails'}.`;
}

/** The reasons why a node cannot work, each as part of a sentence, such as "B is paused". */
export function troublesOf({ id, up, state, cut, database }: NodeState): string[] {
  return [
    ...(up ? [] : [`${id} is ${state}`]),
    ...(cut ? [`${id} is cut off from the broker`] : []),
    ...(database.up ? [] : [`the database of ${id} ${downOr(database)}`]),
  ];
}

export function downOr({ trouble }: NodeState['database']): string {
  return trouble ? `refuses to work (${trouble})` : 'is down';
}

function missesBroker({ up, cut, broker }: NodeState): boolean {
  return up && !cut && !broker.up;
}
