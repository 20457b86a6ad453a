import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { launchNetwork } from '../../services/supervisor/launch.ts';
import { defaultNetwork } from '../../shared/model/network.ts';

test('a later start knows that replaced handlers have run on the data', async () => {
  const dataDirectory = await mkdtemp(join(tmpdir(), 'queuebank-handlers-'));
  onTestFinished(() => rm(dataDirectory, { recursive: true, force: true }));
  const definition = { ...defaultNetwork, atms: [] };
  for (const handlersModule of [fileURLToPath(new URL('support/careless-handlers.js', import.meta.url)), undefined]) {
    const network = await launchNetwork({ definition, dataDirectory, backend: { kind: 'embedded' }, handlersModule });
    await network.close();
    expect(network.replacedHandlers).toBe(true);
  }
});
