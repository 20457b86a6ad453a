import type { Picture, PicturedNode, PicturedQueue } from '../../../shared/api/live.ts';
import type { MessageView } from '../../../shared/report/events.ts';
import { type Mark, marksOn } from './marks.ts';

// The simple picture has the clearing bank, two other banks and the queues to them. Any other part joins it once
// something happens there.

/** Names the further nodes, queues and accounts that hold something which matters at this moment. */
export function partsThatMatter({ nodes, queues }: Picture, marks: readonly Mark[] = []): string[] {
  const isNews = (message: MessageView): boolean => message.amount !== null;
  const queueMatters = ({ name, nq, halted, misdeliveries, messages }: PicturedQueue): boolean =>
    halted !== null ||
    misdeliveries.length > 0 ||
    messages.some((message) => message.seq > nq && isNews(message)) ||
    marksOn(marks, 'crossing', name).some(({ range }) => range.messages.some(isNews));
  const accounts = nodes.flatMap(({ id: node, accounts }) =>
    accounts
      .filter(({ id, purpose, balance }) => (purpose && balance !== '0.00') || marksOn(marks, 'posted', id).length > 0)
      .flatMap(({ id, purpose }) => [`node ${node}`, purpose ? `own accounts ${node}` : `account ${id}`]),
  );
  return [
    ...nodes.flatMap((node) => (isTroubled(node) || node.requests?.length ? `node ${node.id}` : [])),
    ...queues.filter(queueMatters).flatMap(({ name, from, to }) => [`queue ${name}`, `node ${from}`, `node ${to}`]),
    ...accounts,
  ];
}

/** A fault is in force at this node. */
export function isTroubled({ state, cut, crashAt }: PicturedNode): boolean {
  return (state !== 'running' && state !== 'starting') || cut || crashAt.length > 0;
}

export function simplePicture(picture: Picture, parts: ReadonlySet<string>): Picture {
  const firstBanks = picture.nodes.filter(({ role }) => role === 'bank').slice(0, 2);
  const hub = picture.nodes.find(({ role }) => role === 'clearing');
  const nodes = picture.nodes.filter((it) => it === hub || firstBanks.includes(it) || parts.has(`node ${it.id}`));
  // If the other banks have no two customers between them, Send uses the clearing bank's.
  const needsHub = firstBanks.filter(({ accounts }) => accounts.some(({ purpose }) => !purpose)).length < 2;
  const hubAccounts = hub?.accounts.filter(({ id, purpose }) =>
    purpose ? parts.has(`own accounts ${hub.id}`) : needsHub || parts.has(`account ${id}`),
  );
  return {
    ...picture,
    nodes: nodes.map((node) => (node === hub ? { ...node, accounts: hubAccounts ?? [] } : node)),
    queues: picture.queues.filter(({ name, from }) => from === hub?.id || parts.has(`queue ${name}`)),
  };
}
