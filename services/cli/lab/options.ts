import type { Isolation } from '../../labs/sql/isolation.ts';
import type { JsonOptions } from '../options.ts';

export interface SeedOptions extends JsonOptions {
  readonly seeds?: number[];
}

export interface GradeOptions extends SeedOptions {
  readonly watch?: boolean;
  readonly lab?: string;
  readonly traces?: string;
  readonly check?: number;
  readonly backend?: 'servers' | 'embedded';
  readonly isolation?: Isolation;
}

export interface FileOptions extends SeedOptions {
  readonly out?: string;
}
