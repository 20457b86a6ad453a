import { randomUUID } from 'node:crypto';
import { loopback } from '../../../../shared/host/processes/free-port.ts';
import type { OutsideCall } from '../../definition/definition.ts';
import type { DataStore, StoreSession } from '../adapter.ts';
import { toDataRow } from '../adapter.ts';
import type { HttpAnswer, HttpCall } from './http.ts';
import { httpProxy, onlyReads, readBody } from './http.ts';

/** The stand-ins for the services that the test lists under `outside`. Their data is the calls that took effect. */
export function outsideServices(names: readonly string[]): DataStore {
  const open = async (): Promise<StoreSession> => {
    const services = names.map((name) => [name, new OutsideService()] as const);
    return {
      forTest: { outside: Object.fromEntries(services.map(([name, { calls }]) => [name, calls])) },
      async expose(sandbox, interceptor) {
        const variables: Record<string, string> = {};
        if (!interceptor) return variables;
        for (const [name, service] of services) {
          const proxy = httpProxy(name, interceptor, async (call) => service.answer(call));
          variables[name] = `http://${loopback}:${await sandbox.expose(proxy)}`;
        }
        return variables;
      },
      snapshot: async () =>
        services.map(([name, { calls }]) => [name, { kind: 'calls', rows: calls.map((call) => toDataRow(call)) }]),
      close: async () => {},
    };
  };
  return { openForSetup: open, openForRun: open, close: async () => {} };
}

/** Stands in for a payment provider or the like. It accepts everything, and remembers what took effect. */
class OutsideService {
  readonly calls: OutsideCall[] = [];
  readonly #idsByKey = new Map<string, string>();

  answer(call: HttpCall): HttpAnswer {
    const { method, path } = call;
    const given = call.headers['idempotency-key'] ?? call.headers['x-idempotency-key'];
    // HTTP itself promises that the same PUT or DELETE twice is as good as once.
    const key = given ? String(given) : /^(PUT|DELETE)$/.test(method) ? `${method} ${path} ${call.body}` : randomUUID();
    if (!this.#idsByKey.has(key) && !onlyReads(method)) {
      this.#idsByKey.set(key, randomUUID());
      this.calls.push({ method, path, body: readBody(call) });
    }
    const body = JSON.stringify({ id: this.#idsByKey.get(key), ok: true, status: 'succeeded' });
    return { status: 200, headers: { 'content-type': 'application/json' }, body: Buffer.from(body) };
  }
}
