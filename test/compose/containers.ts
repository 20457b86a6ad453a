import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load, YAML11_SCHEMA } from 'js-yaml';
import { packageRoot } from '../../shared/runtime/package-root.ts';
import type { Program } from '../hosting/processes.ts';

export const composeFile = join(packageRoot, 'docker-compose.yml');

export type Variables = Record<string, string>;
export type Verb = 'stop' | 'kill' | 'pause' | 'unpause' | 'start' | 'restart';

export interface Service {
  image: string;
  build?: { dockerfile: string };
  pull_policy?: string;
  command?: string[];
  environment?: Variables;
  healthcheck: { test: string[] };
  ports?: string[];
  volumes?: string[];
}

/** The services of the Compose file, however they are run. */
export interface Containers {
  up(): Promise<void>;
  /** As `docker compose VERB SERVICE` does. */
  order(verb: Verb, service: string): Promise<void>;
  exec(service: string, ...command: string[]): Program;
  logs(service: string): Promise<string>;
  /** Of a service that has been stopped. */
  exitStatus(service: string): Promise<number | null>;
  /** Drops every packet between a service and these others, or all others. Returns the function that ends that. */
  partition?(service: string, ...others: string[]): () => void;
  down(): Promise<void>;
}

/** With the variables filled in as Compose would. */
export function readServices(variables: Variables): Record<string, Service> {
  // YAML 1.1 has the merge keys that Compose uses.
  const { services } = load(readFileSync(composeFile, 'utf8'), { schema: YAML11_SCHEMA }) as { services: object };
  const fill = (text: string): string =>
    text.replace(/\$\$|\$\{(\w+):-(.*?)\}/g, (_whole, name, otherwise) => (name ? variables[name] || otherwise : '$'));
  return JSON.parse(JSON.stringify(services), (_key, value) => (typeof value === 'string' ? fill(value) : value));
}
