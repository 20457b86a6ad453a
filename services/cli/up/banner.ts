import type { QueueState } from '../../../shared/api/state.ts';
import type { BackendChoice } from '../../supervisor/backends/backend.ts';
import type { RunningNetwork } from '../../supervisor/launch.ts';
import { defaultUrl } from '../options.ts';
import { describeHalts } from '../output/halts.ts';
import { colour, shellWord, terminalSafe } from '../output/text.ts';

const backendNames: Record<BackendChoice['kind'], string> = {
  embedded: 'embedded databases',
  servers: 'a private PostgreSQL and Redis',
  urls: 'your PostgreSQL and Redis',
};

export function describeNetwork(
  network: RunningNetwork,
  backend: BackendChoice,
  url: string,
  hasToken: boolean,
  queues: readonly QueueState[],
): string {
  const { definition, databaseUrls, passwordFile, logFile } = network;
  const width = Math.max(...[...databaseUrls.keys()].map((node) => node.length));
  const atms = definition.atms.map(({ id }) => id).join(', ');
  const halts = describeHalts(queues);
  const verdict = halts.length > 0 ? colour.red('Running, but with halted queues.') : colour.green('Ready.');
  return [
    `Banks ${definition.banks.join(', ')}${atms && ` and ${atms}`} run as separate processes, on ${backendNames[backend.kind]}.`,
    'Look inside their databases:',
    ...[...databaseUrls].map(([node, url]) => `  ${node.padEnd(width)}  ${colour.dim(psqlCommand(url, passwordFile))}`),
    'And inside the broker:',
    `  ${colour.dim(brokerCommand(network))}`,
    `Logs: ${terminalSafe(logFile)}`,
    '',
    ...halts,
    `${verdict} The console is at ${colour.bold(url)}${hasToken ? ' and asks for the token' : ''}`,
    ...(url === defaultUrl ? [] : ['Give other commands that address with --url, or in QUEUEBANK_URL.']),
    '',
  ].join('\n');
}

/** A shell command that lists the network's Redis keys, or the embedded broker's tables. It contains no password. */
export function brokerCommand(network: Pick<RunningNetwork, 'broker' | 'passwordFile' | 'brokerPasswordFile'>): string {
  const { broker, passwordFile, brokerPasswordFile } = network;
  const { protocol, hostname, port, username, password, pathname } = new URL(broker.url);
  if (!protocol.startsWith('redis')) return `${psqlCommand(broker.url, passwordFile)} -c "\\dt bullmq.*"`;
  const words = [
    ['redis-cli', '-h', hostname.replace(/^\[|\]$/g, '')],
    port && ['-p', port],
    protocol === 'rediss:' && ['--tls', '--sni', hostname],
    username && ['--user', decodeURIComponent(username)],
    password && !brokerPasswordFile && ['--askpass'],
    pathname.length > 1 && ['-n', pathname.slice(1)],
    ['--scan', '--pattern', `${broker.namespace}:*`],
  ].flatMap((some) => some || []);
  const login = brokerPasswordFile ? `REDISCLI_AUTH=$(cat ${shellWord(brokerPasswordFile)}) ` : '';
  return terminalSafe(login + words.map(shellWord).join(' '));
}

/** A `psql` command with no password in it. `psql` reads a generated password from a file, or else prompts for one. */
export function psqlCommand(databaseUrl: string, passwordFile: string | undefined): string {
  const url = new URL(databaseUrl);
  const shown = [...url.searchParams].filter(([name]) => !/password/i.test(name));
  if (passwordFile) shown.push(['passfile', passwordFile]);
  url.password = '';
  // Build the query by hand, because URLSearchParams writes a space as +, which libpq does not understand.
  url.search = shown.map((pair) => pair.map(encodeURIComponent).join('=').replaceAll('%2F', '/')).join('&');
  // Percent-encode the characters that a shell treats specially inside double quotes, so the quotes are safe.
  const inert = url.href.replace(/[$`!\\"]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
  return `psql "${inert}"`;
}
