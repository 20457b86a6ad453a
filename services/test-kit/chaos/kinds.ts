/** The kinds of fault in a chaos run, with how often each is picked. Only the test kit can cause the last three. */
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

/** The faults that crash a server, and so need a network that started its own PostgreSQL and Redis. */
export const serverChaosKinds: readonly ChaosKind[] = ['crash-postgres', 'crash-redis'];

/** Each of these ends a node's process with SIGKILL. */
export const killingChaosKinds: readonly ChaosKind[] = ['kill', 'crash-at', 'stop'];
