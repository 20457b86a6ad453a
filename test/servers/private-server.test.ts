import { spawn } from 'node:child_process';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loopback } from '../../shared/host/processes/free-port.ts';
import { PrivateServer } from '../../shared/host/servers/private-server.ts';
import { temporaryFolder } from '../hosting/processes.ts';

test('a new server moves to another port if somebody takes its own first, and stays there when it restarts', async () => {
  const [folder, other, ports] = [temporaryFolder(), createServer(), []];
  const server = await PrivateServer.startOnFreePort((port) => {
    if (ports.push(port) === 1) other.listen(port, loopback);
    const code = `require('net').createServer().listen(${port}, '${loopback}', () => console.log('is ready'))`;
    return {
      name: 'A server',
      url: `tcp://${loopback}:${port}`,
      logFile: join(folder.path, 'log'),
      spawn: () => spawn(process.execPath, ['-e', code]),
      readyLine: /^is ready$/,
      stopSignal: 'SIGTERM',
      abortSignal: 'SIGKILL',
    };
  });
  onTestFinished(async () => {
    other.close();
    await server.close();
    await folder.remove();
  });

  await server.restart();
  expect(ports).toHaveLength(2);
  expect(server.url).toBe(`tcp://${loopback}:${ports[1]}`);
});
