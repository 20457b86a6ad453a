import type { Totals } from '../../../shared/api/live.ts';
import type { StateView } from '../../../shared/api/state.ts';
import type { Client } from '../../../shared/client/client.ts';
import { steadyNowMs } from '../../../shared/client/steady-now.ts';
import type { LiveNetwork, SenderReading } from '../../../shared/live/live-network.ts';
import { queueName } from '../../../shared/model/network.ts';
import type { Logger } from '../../../shared/runtime/logger.ts';
import type { ConsoleContext } from '../context.ts';
import { DatabaseUnreachable } from '../databases.ts';
import { BrokerContents } from './broker-contents.ts';
import { PictureReader } from './picture-reader.ts';

const mostTransfersPerSecond = 5_000;
const maxFindings = 5;
/** How long the processes' state is cached. It costs more to read than balances do, and changes seldom. */
const stateFreshForMs = 900;

/** The page's view of real processes. `connect` gives a client of this console, which the demo's traffic uses as anyone would. */
export function realNetwork(
  context: ConsoleContext,
  connect: (signal?: AbortSignal) => Client,
  log: Logger,
): LiveNetwork {
  const { control, auditor } = context;
  const { definition } = control;
  const broker = new BrokerContents();
  const pictures = new PictureReader(definition, context.databases, broker);
  let state: { readonly view: StateView; readonly atMs: number } | undefined;
  let stirredAtMs = 0;
  let caughtUp = false;
  let totals: Totals | undefined;
  let asOfMs = 0;

  const warn = (error: unknown): void => {
    if (!context.closed.aborted) log.warn({ err: error }, 'the page could not be updated');
  };

  async function readState(): Promise<StateView> {
    const atMs = steadyNowMs();
    // A fault is announced shortly before it takes effect, so a state that was read just after an announcement is not
    // cached.
    const fresh = state && atMs - state.atMs < stateFreshForMs && state.atMs - stirredAtMs > stateFreshForMs;
    if (!state || !fresh) state = { view: await context.state.read(), atMs };
    return state.view;
  }

  async function readSenders(): Promise<(SenderReading & { readonly dropping: boolean })[]> {
    const able = (await control.nodes()).filter(({ up, faults }) => up && !faults.cut);
    const reports = await Promise.all(able.map((process) => context.nodes.report(process)));
    return able.flatMap(({ id: from, faults }, index) =>
      (reports[index]?.senders ?? []).map((sender) => {
        const dropping = faults.misdeliveries.some(({ peer, type }) => peer === sender.peer && type === 'drop');
        return { ...sender, from, to: sender.peer, dropping };
      }),
    );
  }

  async function catchUp(wiped: boolean): Promise<void> {
    for (const { from, to, sent, dropping } of await readSenders()) {
      broker.catchUp(queueName(definition, from, to), sent, !wiped && !dropping);
    }
  }

  return {
    definition,
    mostTransfersPerSecond,
    honoursKeys: !control.replacedHandlers,
    client: connect,
    warn,
    async steer(node, steering) {
      await control.steer(node, steering);
      if (steering.type === 'disarm') stirredAtMs = steadyNowMs();
    },
    watch(listener) {
      caughtUp = false;
      return control.watch(listener);
    },
    hear(event) {
      broker.hear(event);
      if (['fault', 'repair', 'crashed', 'died', 'ready'].includes(event.type)) stirredAtMs = steadyNowMs();
      if (event.type === 'fault' && event.fault.type === 'wipe-broker') catchUp(true).catch(warn);
    },
    async read({ busy, stepping }) {
      if (!caughtUp) await catchUp(false);
      caughtUp = true;
      const reading = await pictures.read(await readState(), busy);
      return { ...reading, senders: stepping ? await readSenders() : [] };
    },
    async totals() {
      try {
        const round = await auditor.live();
        const { ok, violations, balances, unprocessed, openingTotal, unchecked } = round;
        asOfMs = round.asOfMs;
        const findings = violations.slice(0, maxFindings).map(({ message }) => message);
        if (violations.length > maxFindings) findings.push('There is more. "queuebank audit" lists it.');
        const verdict = ok ? 'passes' : 'fails';
        totals = { balances, inMessages: unprocessed, opening: openingTotal, verdict, findings, unchecked };
      } catch (error) {
        const unreachable = error instanceof DatabaseUnreachable;
        if (!unreachable) warn(error);
        const why = unreachable ? error.message : 'The audit could not be completed.';
        // A failed audit stays on the page until one passes. Only other verdicts turn into "unknown".
        if (totals && totals.verdict !== 'fails') {
          totals = { ...totals, verdict: 'unknown', findings: [`${why} These are the last figures.`] };
        }
      }
      return totals && { totals, asOfMs };
    },
  };
}
