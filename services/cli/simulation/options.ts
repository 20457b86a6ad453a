import type { Command } from 'commander';
import { handlersOption, type JsonOptions, jsonOption } from '../options.ts';

export interface TraceOptions extends JsonOptions {
  readonly out: string;
  readonly handlers?: string | undefined;
}

/** The options that `sim` and `explore` share. */
export function addTraceOptions(command: Command): Command {
  return command
    .addOption(handlersOption())
    .option('--out <folder>', 'where a trace and its diagrams are written', 'queuebank-traces')
    .addOption(jsonOption());
}
