import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import { refuseMalformedToken } from '../../shared/api/headers.ts';
import { Client } from '../../shared/client/client.ts';
import { ConnectionError } from '../../shared/client/errors.ts';
import { UsageError } from '../../shared/model/errors.ts';
import { defaultUrl, type JsonOptions, jsonOption, seconds } from './options.ts';
import { printNote } from './output/print.ts';

export interface ConnectOptions extends JsonOptions {
  readonly url: string;
  readonly token?: string;
  readonly retry: number;
}

/** Adds a command that talks to a running network. */
export function clientCommand(program: Command, name: string): Command {
  const url = new Option('--url <url>', "the console's URL").env('QUEUEBANK_URL').default(defaultUrl);
  return program
    .command(name)
    .addOption(url)
    .addOption(new Option('--token <token>', "the network's token, if it has one").env('QUEUEBANK_TOKEN'))
    .option('--retry <seconds>', 'how long to keep trying while a node is down', seconds, 10)
    .addOption(jsonOption());
}

export function connect({ url: typed, token, retry }: ConnectOptions): Client {
  const url = consoleUrl(typed);
  if (token) refuseMalformedToken(token);
  // Turn off V8's optimizing compiler. Node would run it on fetch's WebAssembly parser, which only delays the exit.
  setFlagsFromString('--liftoff-only');
  let warned = false;
  return new Client({
    url,
    token,
    retryForMs: retry * 1000,
    onRetry(error) {
      if (!warned && error instanceof ConnectionError && error.refused) {
        throw new Error(`Nothing answers at ${url}. Start a network with "queuebank up", or name one with --url.`);
      }
      if (!warned) printNote(`${error.message} Trying again for up to ${retry} s.`);
      warned = true;
    },
  });
}

/** Checks `--url` here, because the error message of the commander library would print any password in the URL. */
function consoleUrl(typed: string): string {
  const spelled = typed.includes('://') ? typed : `http://${typed}`;
  const url = URL.canParse(spelled) && !/^\d+$/.test(typed) ? new URL(spelled) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new UsageError("--url must be the console's address, such as http://127.0.0.1:8080.");
  }
  if (url.username || url.password) throw new UsageError('--url takes no user or password. Pass a token with --token.');
  return url.origin + url.pathname.replace(/\/+$/, '');
}
