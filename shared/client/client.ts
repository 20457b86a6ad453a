import type {
  AccountBody,
  AccountListQuery,
  AccountListView,
  AccountView,
  StatementQuery,
  StatementView,
} from '../api/accounts.ts';
import type { AuditProgress, AuditStreamLine, AuditView } from '../api/audit.ts';
import type { FaultView, RepairView } from '../api/faults.ts';
import type { HealthView, StateView } from '../api/state.ts';
import type { TimelineView, WithdrawalTimelineView } from '../api/timeline.ts';
import type {
  BatchItem,
  BatchView,
  TransferBody,
  TransferListQuery,
  TransferListView,
  TransferView,
} from '../api/transfers.ts';
import type { WithdrawalBody, WithdrawalView } from '../api/withdrawals.ts';
import type { Fault } from '../model/faults.ts';
import { limits } from '../model/limits.ts';
import { ApiError } from './errors.ts';
import { steadyNowMs } from './steady-now.ts';
import { type ClientOptions, linesOf, type Request, send } from './transport.ts';

/** `replayed` says that the key had been used before, so this call changed nothing. */
export type Replayable<View> = View & { readonly replayed: boolean };

const longestAuditMs = 60 * 60_000;
const segment = encodeURIComponent;

/** A typed client of the HTTP API, for Node and browsers. It retries with the same key, so a retry never pays twice. */
export class Client {
  readonly #options: ClientOptions;

  constructor(options: ClientOptions | string) {
    this.#options = typeof options === 'string' ? { url: options } : options;
  }

  /** Resolves once the transfer is committed, maybe before the money has moved. `id` is its idempotency key. */
  transfer({ id = newKey(), ...body }: TransferBody & { id?: string | undefined }): Promise<Replayable<TransferView>> {
    return this.#keyed('/v1/transfers', id, body);
  }

  batch(transfers: readonly BatchItem[]): Promise<BatchView> {
    return this.#json({ method: 'POST', path: '/v1/transfers/batch', body: { transfers } });
  }

  /** Waits up to `waitSeconds` for a final status, and then answers with the status it has. */
  async getTransfer(id: string, { waitSeconds = 0 }: { waitSeconds?: number } = {}): Promise<TransferView> {
    const deadline = steadyNowMs() + waitSeconds * 1000;
    for (;;) {
      const waitMs = Math.round(Math.min(Math.max(deadline - steadyNowMs(), 0), limits.maxWaitSeconds * 1000));
      const query = { wait: waitMs > 0 ? waitMs / 1000 : undefined };
      const view = await this.#json<TransferView>({
        method: 'GET',
        path: `/v1/transfers/${segment(id)}`,
        query,
        waitMs,
      });
      if (view.status !== 'pending' || steadyNowMs() >= deadline) return view;
    }
  }

  transfers(query: TransferListQuery = {}): Promise<TransferListView> {
    return this.#json({ method: 'GET', path: '/v1/transfers', query });
  }

  timeline(id: string): Promise<TimelineView> {
    return this.#json({ method: 'GET', path: `/v1/transfers/${segment(id)}/timeline` });
  }

  /** `name` is the withdrawal's idempotency key, or `ATM/key` if several ATMs have used that key. */
  withdrawalTimeline(name: string): Promise<WithdrawalTimelineView> {
    return this.#json({ method: 'GET', path: `/v1/withdrawals/${segment(name)}/timeline` });
  }

  account(id: string): Promise<AccountView> {
    return this.#json({ method: 'GET', path: `/v1/accounts/${segment(id)}` });
  }

  accounts(query: AccountListQuery = {}): Promise<AccountListView> {
    return this.#json({ method: 'GET', path: '/v1/accounts', query });
  }

  statement(id: string, query: StatementQuery = {}): Promise<StatementView> {
    return this.#json({ method: 'GET', path: `/v1/accounts/${segment(id)}/entries`, query });
  }

  openAccount(body: AccountBody): Promise<AccountView> {
    return this.#json({ method: 'POST', path: '/v1/accounts', body });
  }

  closeAccount(id: string): Promise<Omit<AccountView, 'balance'>> {
    return this.#json({ method: 'POST', path: `/v1/accounts/${segment(id)}/close` });
  }

  withdraw({
    id = newKey(),
    atm,
    ...body
  }: WithdrawalBody & { atm: string; id?: string | undefined }): Promise<Replayable<WithdrawalView>> {
    return this.#keyed(`/v1/atms/${segment(atm)}/withdrawals`, id, body);
  }

  state(): Promise<StateView> {
    return this.#json({ method: 'GET', path: '/v1/state' });
  }

  health(): Promise<HealthView> {
    return this.#json({ method: 'GET', path: '/health', alsoAccept: 503 });
  }

  audit({ onProgress }: { onProgress?: (progress: AuditProgress) => void } = {}): Promise<AuditView> {
    return send(
      this.#options,
      { method: 'GET', path: '/v1/audit/stream', waitMs: longestAuditMs },
      async (response) => {
        for await (const text of linesOf(response)) {
          const line: AuditStreamLine = JSON.parse(text);
          if ('report' in line) return line.report;
          if ('error' in line) throw new ApiError(line.error);
          onProgress?.(line.progress);
        }
        throw new Error('the audit broke off');
      },
    );
  }

  /** Resolves once the fault is in force. It is sent once: a repeated kill would kill twice. */
  fault(fault: Fault): Promise<FaultView> {
    return this.#json({ method: 'POST', path: '/v1/faults', body: fault, once: true });
  }

  /** Ends every injected fault, and cancels every crash that was requested but has not happened yet. */
  liftFaults(): Promise<RepairView> {
    return this.#json({ method: 'POST', path: '/v1/faults/lift' });
  }

  /** Repairs a bank whose database lost commits. `replayed` counts the messages that the bank processed again. */
  rebuild(bank: string): Promise<{ ok: true; bank: string; replayed: number }> {
    const path = `/v1/banks/${segment(bank)}/rebuild`;
    return this.#json({ method: 'POST', path, waitMs: 24 * 3_600_000, once: true });
  }

  #json<View>(request: Request): Promise<View> {
    return send(this.#options, request, (response) => response.json() as Promise<View>);
  }

  #keyed<View>(path: string, key: string, body: unknown): Promise<Replayable<View>> {
    return send(this.#options, { method: 'POST', path, key, body }, async (response) => ({
      ...((await response.json()) as View),
      replayed: response.headers.get('idempotent-replayed') === 'true',
    }));
  }
}

/** A new idempotency key of 96 random bits. `randomUUID` is not used, as browsers offer it only to secure pages. */
export function newKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
