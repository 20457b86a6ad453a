import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { startNetwork } from '../../services/test-kit/index.ts';
import { parseUrl, postgresUrls, redisUrls } from '../../shared/host/servers/urls.ts';

test.each(['a/b+c=', 'ab#1', '12/ab', '12?ab', '12?a=b', '100%sure', '100%absolute'])(
  'the password %s must be encoded, and is never shown',
  async (password) => {
    const urlWith = (text: string) => `postgres://me:${text}@127.0.0.1:1/bank`;
    const backend = { postgres: urlWith(password), redis: 'redis://127.0.0.1:1' };
    const error = await startNetwork({ backend }).catch((error) => error);
    expect(error.message).toContain('percent-encoded');
    expect(inspect(error)).not.toContain(password);
    expect(() => parseUrl(`redis://:${password}@127.0.0.1`, redisUrls)).toThrow('percent-encoded');
    expect(parseUrl(urlWith(encodeURIComponent(password)), postgresUrls).host).toBe('127.0.0.1:1');
  },
);

test.each(['postgresql://me:a@b@host/db', 'postgres://host/db?user=me@tenant', 'postgres:///db?host=/run/postgresql'])(
  '%s is read',
  (url) => expect(parseUrl(url, postgresUrls).pathname).toBe('/db'),
);
