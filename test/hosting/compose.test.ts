import { expect, test } from 'vitest';
import { composeFile, readServices } from '../compose/containers.ts';
import { isInstalled, Program } from './processes.ts';

// What the file says. What it does is for `npm run check:hosts` and `npm run check:docker`.

const services = Object.values(readServices({}));

const [compose, ...composeArguments] = isInstalled('docker', 'compose', 'version')
  ? ['docker', 'compose']
  : ['docker-compose'];

test.skipIf(!isInstalled(String(compose), ...composeArguments, 'version'))('Compose accepts the file', async () => {
  const validation = new Program(String(compose), [...composeArguments, '-f', composeFile, 'config', '-q']);
  expect(await validation.status, validation.output).toBe(0);
});

test('only the console is published, on loopback, and every service has a health check and no host mount', () => {
  expect(services.flatMap(({ ports }) => ports ?? [])).toEqual(['127.0.0.1:8080:8080']);
  for (const { healthcheck, volumes = [] } of services) {
    expect(healthcheck.test).not.toEqual([]);
    for (const volume of volumes) expect(volume).toMatch(/^[\w-]+:/);
  }
});

test('one image is built, and no other service pulls it', () => {
  const ours = services.filter(({ command }) => command?.[0] === 'queuebank');
  expect(new Set(ours.map(({ image }) => image)).size).toBe(1);
  expect(ours.map(({ build, pull_policy }) => `${Boolean(build)} ${pull_policy}`).sort()).toEqual([
    ...Array(5).fill('false never'),
    'true build',
  ]);
});
