import { createHash } from 'node:crypto';
import { mkdir, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { BrokerSettings } from '../../../shared/control/node-process.ts';
import { parseUrl, postgresUrls, redisUrls, type UrlKind } from '../../../shared/host/servers/urls.ts';
import { keepPassword } from '../../../shared/host/storage/password.ts';
import { readNetworkFile } from '../../../shared/input/network-file.ts';
import { UsageError } from '../../../shared/model/errors.ts';
import { defaultNetwork, type NetworkDefinition, type NodeId } from '../../../shared/model/network.ts';

/** What every container is told, in variables that start with `QUEUEBANK_`. */
export interface ContainerSettings {
  readonly definition: NetworkDefinition;
  readonly broker: BrokerSettings;
  readonly host: string;
  readonly port: number;
  readonly token: string;
  readonly logLevel: string;
}

function variable(name: string): string {
  const value = process.env[`QUEUEBANK_${name}`];
  if (!value) throw new UsageError(`The environment variable QUEUEBANK_${name} is not set.`);
  return value;
}

const keeperUrls: UrlKind = { protocol: /^http:$/, example: 'http://host:7001' };

function urlVariable(name: string, kind: UrlKind): string {
  parseUrl(variable(name), kind, ` in QUEUEBANK_${name}`);
  return variable(name);
}

export function nodeUrl(name: 'DATABASE_URL' | 'KEEPER_URL', node: NodeId): string {
  const kind = name === 'KEEPER_URL' ? keeperUrls : postgresUrls;
  return urlVariable(`${name}_${node.toUpperCase().replace(/\W/g, '_')}`, kind);
}

export function portVariable(name: string): number {
  const port = Number(variable(name));
  if (!Number.isInteger(port) || port < 1 || port > 65_535) throw new UsageError(`QUEUEBANK_${name} must be a port.`);
  return port;
}

export async function readContainerSettings(): Promise<ContainerSettings> {
  const { QUEUEBANK_CONFIG: config, QUEUEBANK_TOKEN: token, QUEUEBANK_TOKEN_FILE: file } = process.env;
  const secret = token && !file ? token : await sharedToken(variable('TOKEN_FILE'));
  // The containers start separately, so they derive their shared broker namespace from this file. A copy of the file
  // has another inode, and so another namespace.
  const inode = file ? (await stat(file)).ino : '';
  const namespace = `queuebank-${createHash('sha256').update(`${secret} ${inode}`).digest('hex').slice(0, 16)}`;
  return {
    definition: config ? await readNetworkFile(config) : defaultNetwork,
    broker: { url: urlVariable('REDIS_URL', redisUrls), namespace },
    host: variable('HOST'),
    port: portVariable('PORT'),
    token: token || secret,
    logLevel: process.env.QUEUEBANK_LOG_LEVEL || 'info',
  };
}

/** Reads the API's access token from a volume that all containers mount. The first to start generates it. */
async function sharedToken(path: string): Promise<string> {
  await mkdir(dirname(path), { recursive: true });
  return keepPassword(path);
}
