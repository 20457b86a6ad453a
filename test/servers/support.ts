import { execFileSync } from 'node:child_process';

export const twoBanks = {
  banks: ['A', 'C'],
  clearing: 'C',
  accounts: [
    { id: 'A1', bank: 'A', balance: 100, overdraft: true },
    { id: 'bob', bank: 'C', balance: 0 },
  ],
};

/** Writes a self-signed certificate for localhost and its key, and returns their paths. */
export function certify(stem: string): [string, string] {
  const [certificate, key] = [`${stem}.crt`, `${stem}.key`];
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', key];
  execFileSync('openssl', ['req', '-x509', ...newKey, ...subject, '-out', certificate], { stdio: 'ignore' });
  return [certificate, key];
}
