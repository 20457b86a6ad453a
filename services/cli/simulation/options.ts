import { type Command, Option } from 'commander';
import { handlersOption, type JsonOptions, jsonOption } from '../options.ts';

export interface TraceOptions extends JsonOptions {
  readonly out: string;
  readonly handlers?: string | undefined;
}

export function outOption(): Option {
  return new Option('--out <folder>', 'where a trace and its diagrams are written').default('queuebank-traces');
}

/** The options that `sim` and `explore` share. */
export function addTraceOptions(command: Command): Command {
  return command.addOption(handlersOption()).addOption(outOption()).addOption(jsonOption());
}
