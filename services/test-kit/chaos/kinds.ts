/** A fault is a fault of the API, or one that only the test kit can cause. Each kind has a weight in the schedule. */
export const chaosFaultWeights = {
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

export type ChaosKind = keyof typeof chaosFaultWeights;

export const chaosKinds = Object.keys(chaosFaultWeights) as ChaosKind[];

/** These need servers that belong to the network. */
export const serverChaosKinds: readonly ChaosKind[] = ['crash-postgres', 'crash-redis'];

/** Each of these ends a node's process with SIGKILL. */
export const killingChaosKinds: readonly ChaosKind[] = ['kill', 'crash-at', 'stop'];
