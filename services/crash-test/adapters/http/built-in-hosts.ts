import { writeFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { removeDirectory, temporaryDirectory } from '../../../../shared/host/processes/reaper.ts';
import type { Sandbox } from '../../../../shared/host/sandbox/sandbox.ts';
import type { Variables } from '../adapter.ts';

// An SDK often has its provider's address built in, such as https://api.stripe.com. Inside the sandbox that name stands
// for localhost. This file answers there, with a certificate that only the test's own commands are told to trust.

export interface BuiltInHosts {
  /** Serves each host with its listener, and gives the variables that make a command trust the certificate. */
  expose(sandbox: Sandbox, listeners: ReadonlyMap<string, RequestListener>): Promise<Variables>;
  close(): Promise<void>;
}

const trustVariables = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'AWS_CA_BUNDLE',
];
const dnsName = 2;

export async function builtInHosts(hosts: readonly string[]): Promise<BuiltInHosts> {
  const { generate } = await import('selfsigned');
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'queuebank crash test' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', digitalSignature: true, keyCertSign: true },
      { name: 'subjectAltName', altNames: hosts.map((value) => ({ type: dnsName, value })) },
    ],
  });
  const folder = await temporaryDirectory();
  const file = join(folder, 'certificate.pem');
  await writeFile(file, cert);
  return {
    async expose(sandbox, listeners) {
      const byHost: RequestListener = (request, response) => {
        const listener = listeners.get(request.headers.host?.replace(/:\d+$/, '').toLowerCase() ?? '');
        if (listener) listener(request, response);
        else response.writeHead(421).end();
      };
      await sandbox.exposeAt(createSecureServer({ cert, key }, byHost), 443);
      await sandbox.exposeAt(createServer(byHost), 80);
      return Object.fromEntries(trustVariables.map((name) => [name, file]));
    },
    close: () => removeDirectory(folder),
  };
}
