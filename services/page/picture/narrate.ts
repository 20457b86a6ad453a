import type { Picture } from '../../../shared/api/live.ts';
import { formatCount, plural } from '../../../shared/client/figures.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import { dollars, nodeName, numbers, signedDollars } from '../format.ts';
import { type Happening, messageOf, misdeliveryWords, queueOf } from './happenings.ts';

/** One sentence, or none for what the picture says well enough. */
export function narrate(happening: Happening, picture: Picture): string | undefined {
  const name = (id: string | undefined): string => {
    const node = picture.nodes.find((candidate) => candidate.id === id);
    return node ? nodeName(node) : `${id}`;
  };
  const queue = queueOf(happening, picture);
  const message = messageOf(happening, queue);
  const contents = message ? `: ${message.text}` : '';
  switch (happening.type) {
    case 'enqueued':
      return `${name(queue?.from)} writes ${numbers(happening)} into its outbox for ${name(queue?.to)}${contents}.`;
    case 'applied':
      return `${name(queue?.to)} applies ${numbers(happening)} of ${happening.queue} and sets NQ to ${formatCount(happening.last)}.`;
    case 'skipped':
      return `${name(queue?.to)} skips ${plural(happening.messages, 'repeated message')} of ${happening.queue}: NQ is already ${formatCount(happening.nq)}.`;
    case 'posted':
      return `${happening.account} ${signedDollars(happening.amount)}, which makes ${dollars(happening.balance)}.`;
    case 'drop':
    case 'duplicate':
    case 'delay':
      return `${numbers(happening)} of ${happening.queue} is ${misdeliveryWords[happening.type]}.`;
    case 'crashed':
      return `${name(happening.node)} reaches ${happening.point}.`;
    case 'died':
      return `${name(happening.node)} dies. Its database keeps what was committed.`;
    case 'ready':
      return `${name(happening.node)} is running again.`;
    case 'fault':
      return narrateFault(happening.fault, name);
    default:
      return undefined;
  }
}

function narrateFault(fault: Fault, name: (id: string) => string): string | undefined {
  switch (fault.type) {
    case 'wipe-broker':
      return 'The broker is wiped. The outboxes still hold every message.';
    case 'crash-at':
      return `${name(fault.node)} will die when it next reaches ${fault.point}.`;
    case 'pause':
      return `${name(fault.node)} is frozen.`;
    case 'resume':
      return `${name(fault.node)} is thawed.`;
    case 'cut':
      return `${name(fault.node)} is cut off from the broker.`;
    case 'heal':
      return `${name(fault.node)} reaches the broker again.`;
    case 'drop':
    case 'duplicate':
    case 'delay':
      return `From now on ${Math.round(fault.rate * 100)}% of the jobs on ${fault.queue} are ${misdeliveryWords[fault.type]}.`;
    default:
      // The death or the restart that follows speaks for itself.
      return undefined;
  }
}
