import type { Fault } from '../../model/faults.ts';
import { defaultNetwork, type NetworkDefinition } from '../../model/network.ts';
import type { Safeguard } from '../../safeguards/safeguards.ts';

// The form of `services/page/chapters/chapters.yaml`, which explains each field.

export interface ChapterStep {
  readonly title: string;
  readonly say: string;
  readonly do?: readonly string[];
  readonly addsSafeguard?: true;
  readonly looksBackAt?: number;
  readonly experiment?: { readonly button: string; readonly fault: Fault };
}

export interface Chapter {
  readonly id: string;
  readonly title: string;
  readonly hasAtm?: true;
  readonly safeguard?: Safeguard;
  readonly hides?: readonly ('outbox' | 'nq')[];
  readonly steps: readonly ChapterStep[];
}

/** The default network, less what the chapter does not use. */
export function networkOf({ hasAtm }: Chapter): NetworkDefinition {
  const banks = hasAtm ? ['A', 'C'] : defaultNetwork.banks;
  const accounts = defaultNetwork.accounts.filter(({ bank }) => bank !== 'C' && banks.includes(bank));
  return { ...defaultNetwork, banks, accounts, atms: defaultNetwork.atms.slice(0, hasAtm ? 1 : 0) };
}

export type CaptionPart = { readonly text: string; readonly term?: string; readonly subject?: string };

export function partsOf(say: string): CaptionPart[] {
  return [...say.matchAll(/\[(.+?)\]|\{(.+?)\|(.+?)\}|[^[{]+/g)].map(([whole, term, quoted, subject]) => {
    if (term) return { text: term, term: term.toLowerCase() };
    return quoted && subject ? { text: quoted, subject } : { text: whole };
  });
}
