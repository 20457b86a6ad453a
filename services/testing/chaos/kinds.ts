/** Each kind of fault, and its weight in the schedule. */
export const faultWeights = {
  kill: 6,
  'crash-at': 6,
  stop: 2,
  pause: 1,
  cut: 2,
  drop: 1,
  duplicate: 1,
  delay: 1,
  'wipe-broker': 1,
  'black-hole': 1,
  'crash-postgres': 1,
  'crash-redis': 1,
} as const;

export type FaultKind = keyof typeof faultWeights;

export const faultKinds = Object.keys(faultWeights) as FaultKind[];

/** These need servers that belong to the network. */
export const serverFaultKinds: readonly FaultKind[] = ['crash-postgres', 'crash-redis'];

/** Each of these ends a node's process with SIGKILL. */
export const killingFaultKinds: readonly FaultKind[] = ['kill', 'crash-at', 'stop'];
