import { UsageError } from '../../model/errors.ts';

export function withDatabase(serverUrl: string, database: string): string {
  const url = new URL(serverUrl);
  url.pathname = `/${database}`;
  return url.href;
}

/** A server that we started has no TLS, whatever `PGSSLMODE` asks of the user's others. */
export function privateUrl(serverUrl: string, database: string): string {
  return `${withDatabase(serverUrl, database)}?sslmode=disable`;
}

export interface UrlKind {
  readonly protocol: RegExp;
  readonly example: string;
}

export const postgresUrls: UrlKind = { protocol: /^postgres(ql)?:$/, example: 'postgres://user:password@host:5432' };
export const redisUrls: UrlKind = { protocol: /^rediss?:$/, example: 'redis://host:6379' };

/** A URL that a driver would misread is refused without being shown, since it may hold a password. */
export function parseUrl(typed: string, { protocol, example }: UrlKind, where = ''): URL {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (url && protocol.test(url.protocol) && !isCutShort(url) && isDecodable(url.href)) return url;
  throw new UsageError(
    `Expected a URL like ${example}${where}, with any special characters in the password percent-encoded.`,
  );
}

/** An @ further on means that a / ? or # has ended the password early, and its start now passes for a port. */
function isCutShort({ pathname, search, hash }: URL): boolean {
  return `${pathname}${hash}`.includes('@') || /[?&][^=&]*@/.test(search) || (!pathname && search.includes('@'));
}

function isDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}
