/** A container that does not answer, which queuebank cannot bring back by itself. */
export interface Remedy {
  /** A sentence, such as "The container of B is paused." */
  readonly problem: string;
  readonly command: string;
}

export function describeRemedy({ problem, command }: Remedy): string {
  return `${problem} Run "${command}".`;
}
