import type { CheckedCrashTest } from '../../../shared/input/crash-test.ts';
import { loopback } from '../../supervisor/processes/free-port.ts';

export interface Addresses {
  /** By the names of their variables. */
  readonly databases: Readonly<Record<string, string>>;
  readonly redis: string | undefined;
  readonly others?: Readonly<Record<string, string>>;
}

export const workerVariable = (name: string): string => `WORKER_${name.toUpperCase().replaceAll('-', '_')}_URL`;

/** The environment of a command. Nothing that it inherits may lead it past the proxies, to a real server. */
export function environmentFor(
  test: CheckedCrashTest,
  { databases, redis, others }: Addresses,
): Record<string, string> {
  const database = new URL(databases.DATABASE_URL ?? Object.values(databases)[0] ?? '');
  const { hostname, port, username, password, pathname } = database;
  const given: Record<string, string> = {
    DATABASE_URL: database.href,
    JDBC_DATABASE_URL: `jdbc:postgresql://${database.host}${pathname}?user=${username}&password=${password}`,
    PGHOST: hostname,
    PGPORT: port,
    PGUSER: username,
    PGPASSWORD: password,
    PGDATABASE: pathname.slice(1),
    ...(redis && { REDIS_URL: redis, REDIS_HOST: new URL(redis).hostname, REDIS_PORT: new URL(redis).port }),
    ...databases,
    ...others,
  };
  const inherited = Object.entries(process.env).filter(
    ([name, value = '']) => !/^(PG[A-Z]+|REDIS_\w+)$/.test(name) && !/^(jdbc:)?(postgres|redis)[\w+]*:\/\//.test(value),
  );
  const own = Object.entries(test.env).map(([name, value]) => [
    name,
    value.replace(/\$\{(\w+)\}|\$(\w+)/g, (typed, braced, bare) => given[braced ?? bare] ?? typed),
  ]);
  const noProxy = [loopback, process.env.no_proxy ?? process.env.NO_PROXY].filter(Boolean).join();
  return {
    ...Object.fromEntries(inherited),
    no_proxy: noProxy,
    NO_PROXY: noProxy,
    // These tools would look for updates, or report their use, and the sandbox would hold that against the worker.
    npm_config_update_notifier: 'false',
    CHECKPOINT_DISABLE: '1',
    DO_NOT_TRACK: '1',
    // Otherwise Python's last words die with it.
    PYTHONUNBUFFERED: '1',
    ...given,
    ...Object.fromEntries(own),
  };
}
