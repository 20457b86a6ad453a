import { expect, test } from 'vitest';
import { guard } from '../../shared/http/guards.ts';

test('behind a proxy that rewrites Host, the page may write if it has the token, and only then', () => {
  const proxied = { host: '127.0.0.1:8080', origin: 'https://bank.example' };
  expect(guard('POST', { ...proxied, authorization: 'Bearer right' }, 'right')).toBeUndefined();
  expect(guard('POST', { ...proxied, authorization: 'Bearer wrong' }, 'right')).toMatchObject({ status: 401 });
  expect(guard('POST', proxied, undefined)).toMatchObject({ status: 403 });
});
