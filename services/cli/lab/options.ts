import type { JsonOptions } from '../options.ts';

export interface SeedOptions extends JsonOptions {
  readonly seeds?: number[];
}

export interface FileOptions extends SeedOptions {
  readonly out?: string;
}
