import { randomUUID } from 'node:crypto';
import { createServer, type RequestListener } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { loopback } from '../../../../shared/host/processes/free-port.ts';
import type { CheckedCrashTest, OutsideCall, OutsideService } from '../../definition/definition.ts';
import { fillIn, MissingValue, matchesWildcard } from '../../definition/patterns.ts';
import { type DataRow, type DataStore, type NamedTable, type StoreSession, toDataRow } from '../adapter.ts';
import { isRetryColumn, timeOf } from '../values.ts';
import { builtInHosts } from './built-in-hosts.ts';
import { type HttpAnswer, type HttpCall, interceptCalls, jsonAnswer, onlyReads, readBody } from './http.ts';

export const hostsOf = (outside: CheckedCrashTest['outside']): string[] =>
  Object.values(outside).flatMap(({ host }) => host ?? []);

/** The stand-ins for the services that the test lists under `outside`. Their data is the calls that took effect. */
export async function outsideServices(outside: CheckedCrashTest['outside']): Promise<DataStore> {
  const hosts = hostsOf(outside).length > 0 ? await builtInHosts(hostsOf(outside)) : undefined;
  const open = async (): Promise<StoreSession> => {
    const standIns = Object.entries(outside).map(([name, service]) => new StandIn(name, service));
    return {
      forTest: { outside: Object.fromEntries(standIns.map(({ name, calls }) => [name, calls])) },
      async expose(sandbox, interceptor) {
        const variables: Record<string, string> = {};
        const byHost = new Map<string, RequestListener>();
        for (const standIn of standIns) {
          const { name, service } = standIn;
          const listener = interceptCalls(name, interceptor, async (call) => standIn.answer(call));
          if (service.host) byHost.set(service.host, listener);
          if (name !== service.host)
            variables[name] = `http://${loopback}:${await sandbox.expose(createServer(listener), name)}`;
        }
        return { ...variables, ...(await hosts?.expose(sandbox, byHost)) };
      },
      snapshot: async () => standIns.flatMap((standIn) => standIn.tables()),
      close: async () => {},
    };
  };
  return { openForSetup: open, openForRun: open, close: async () => hosts?.close() };
}

/** The names under which providers take an idempotency key, in lower case and without their dashes or underscores. */
const usualKeyNames = [
  'idempotencykey',
  'xidempotencykey',
  'idempotencytoken',
  'paypalrequestid',
  'messagededuplicationid',
];

const usualAnswer = { status: 200, headers: {}, body: { id: '{{id}}', ok: true, status: 'succeeded' } };

/** Stands in for a payment provider or the like. It remembers what took effect, and honours idempotency keys. */
class StandIn {
  readonly name: string;
  readonly service: OutsideService;
  readonly calls: OutsideCall[] = [];
  readonly #firstByKey = new Map<string, { readonly call: OutsideCall; readonly answer: HttpAnswer }>();
  readonly #reusedKeys = new Map<string, DataRow>();

  constructor(name: string, service: OutsideService) {
    this.name = name;
    this.service = service;
  }

  answer(received: HttpCall): HttpAnswer {
    const { method, path } = received;
    const call = { method, path, body: readBody(received) };
    if (onlyReads(method)) return this.#scriptedAnswer(call);
    const given = this.#keyOf(received, call.body);
    // HTTP itself promises that the same PUT or DELETE twice is as good as once.
    const key = given ?? (/^(PUT|DELETE)$/.test(method) ? `${method} ${path} ${received.body}` : randomUUID());
    const first = this.#firstByKey.get(key);
    if (first && isDeepStrictEqual(parametersOf(first.call), parametersOf(call))) return first.answer;
    if (first) {
      this.#reusedKeys.set(key, toDataRow({ key, first: first.call, second: call }));
      const message = 'This idempotency key was first used with other parameters.';
      return jsonAnswer(400, { error: { type: 'idempotency_error', message } });
    }
    const answer = { ...this.#scriptedAnswer(call), hasKey: given !== undefined };
    if (answer.status >= 400) return answer;
    this.#firstByKey.set(key, { call, answer });
    this.calls.push(call);
    return answer;
  }

  tables(): NamedTable[] {
    return [
      [this.name, { kind: 'calls', rows: this.calls.map((call) => toDataRow(call)), repeats: this.service.repeats }],
      [`keys reused at ${this.name}`, { kind: 'reused-keys', rows: [...this.#reusedKeys.values()] }],
    ];
  }

  #keyOf({ headers, path }: HttpCall, body: unknown): string | undefined {
    const plain = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');
    const { key } = this.service;
    const names = key ? [key, key.replace(/^(headers?|body|query)[.: ]+/, '')].map(plain) : usualKeyNames;
    const fields = [...Object.entries(headers), ...Object.entries(toDataRow(body)), ...Object.entries(queryOf(path))];
    return fields.find(([name, value]) => value && names.includes(plain(name)))?.[1]?.toString();
  }

  #scriptedAnswer({ method, path, body }: OutsideCall): HttpAnswer {
    const scripted = this.service.answers.find(
      (one) =>
        (one.method ?? method) === method &&
        [path, path.replace(/\?.*/, '')].some((text) => matchesWildcard(one.path, text)),
    );
    const { status, headers, body: template = usualAnswer.body } = scripted ?? usualAnswer;
    try {
      return jsonAnswer(status, fillIn(template, { id: randomUUID(), body, query: queryOf(path) }), headers);
    } catch (error) {
      if (!(error instanceof MissingValue)) throw error;
      return jsonAnswer(400, {
        error: { message: `The scripted answer uses ${error.message}, which this call lacks.` },
      });
    }
  }
}

const queryOf = (path: string): Record<string, string> =>
  Object.fromEntries(new URLSearchParams(path.replace(/^[^?]*/, '')));

/** What makes two calls the same call. A retry may rightly carry a later time, or the number of its attempt. */
function parametersOf(call: OutsideCall): DataRow {
  const fields = Object.entries(toDataRow(call));
  return Object.fromEntries(fields.filter(([name, value]) => !isRetryColumn(name) && timeOf(value) === undefined));
}
