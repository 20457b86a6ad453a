import { signal } from '@preact/signals';
import type { Picture, PicturedAccount } from '../../../shared/api/live.ts';
import { newKey } from '../../../shared/client/client.ts';
import { leavesOutcomeUnknown } from '../../../shared/client/errors.ts';
import { sleep } from '../../../shared/live/sleep.ts';
import type { Fault } from '../../../shared/model/faults.ts';
import type { Safeguard } from '../../../shared/safeguards/safeguards.ts';
import { place } from '../address.ts';
import { type Source, simulator, source } from '../connection/source.ts';

/** Long enough for a message to leave its outbox in slow motion, and for a reader to see a crash. */
const pauseMs = 2_000;
const maxAttempts = 20;

/** What the customer of the latest experiment has done and heard, and on which network. */
export const experimentProgress = signal<{ on: Source; words: string; isOver: boolean }>();

/**
 * Injects the fault, and sends $10 from A1 to A2 as a customer would: again with the same key, until an answer comes.
 * A simulated network first starts afresh, `without` these safeguards. A real one is left as it is.
 */
export async function runExperiment(fault: Fault, without: readonly Safeguard[]): Promise<void> {
  if (source.isSimulated) {
    simulator.value?.startAfresh();
    simulator.value?.switchOff(without);
  }
  const [on, client, startedAt] = [source, source.client(), place.peek()];
  let words = '';
  const tell = (more: string, isOver = false): void => {
    words += more;
    if (source === on) experimentProgress.value = { on, words, isOver };
  };
  const request = { id: `page-${newKey().slice(0, 10)}`, from: 'A1', to: 'A2', amount: '10.00' };
  try {
    tell('The customer asks to send $10. ');
    await client.fault(fault);
    // Nothing may be sent unseen, so the retries end when the reader moves on.
    for (let attempt = 1; attempt === 1 || place.peek() === startedAt; attempt += 1) {
      try {
        return tell((await client.transfer(request)).replayed ? 'Bank C knows it for a repeat.' : 'Bank C accepts it.');
      } catch (error) {
        if (!leavesOutcomeUnknown(error) || attempt === maxAttempts) throw error;
        if (attempt === 1) tell('No answer comes, so they ask again. ');
        await sleep(pauseMs);
      }
    }
  } finally {
    if ('rate' in fault) await sleep(pauseMs).then(() => client.fault({ ...fault, rate: 0 }).catch(() => {}));
    tell('', true);
  }
}

/** Why the experiments cannot be run safely on this real network, if they cannot. */
export function obstacleIn({ nodes, queues }: Picture, honoursKeys: boolean): string | undefined {
  if (!honoursKeys) return 'This network runs replaced handlers, so a crash might lose its money.';
  const hasQueue = (queue: string, bank: string): boolean =>
    queues.some(({ name, from, to }) => name === queue && from === 'C' && to === bank);
  const openAccount = (bank: string, id: string): PicturedAccount | undefined =>
    nodes.find((node) => node.id === bank)?.accounts.find((account) => account.id === id && !account.closed);
  const fits =
    hasQueue('Q1', 'A') && hasQueue('Q2', 'B') && openAccount('A', 'A1')?.overdraft && openAccount('B', 'A2');
  if (fits) return undefined;
  return 'This needs Banks A, B and C with the accounts A1 and A2, as in the default network.';
}
