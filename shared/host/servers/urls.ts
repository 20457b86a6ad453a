import { UsageError } from '../../model/errors.ts';

export function withDatabase(serverUrl: string, database: string): string {
  const url = new URL(serverUrl);
  url.pathname = `/${database}`;
  return url.href;
}

/** The URL of a database on a server that we started. That has no TLS, so the user's `PGSSLMODE` is overridden. */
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

/** Detects an unescaped / ? or # in the password: the URL's host part ends there, so the @ turns up further on. */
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
