/** Bounds on network, scenario and crash-test files, so that no file can exhaust memory or time. */
export const fileLimits = {
  maxBytes: 16 * 1024 * 1024,
  /** The most commas, colons and other marks that can start a value. One account takes five to nine. */
  maxSeparators: 1_500_000,
  maxMappingKeys: 10_000,
  maxDepth: 20,
  /** The most values that YAML aliases (`*name`) may stand for, counted as if each were written out. */
  maxAliasedValues: 1_000_000,
  maxNodes: 200,
  maxSteps: 10_000,
  maxWaitSeconds: 3_600,
  maxAtmTimeoutSeconds: 30,
  /** The most jobs, requests or commands that a crash test may list. */
  maxWorkItems: 1_000,
  maxFaultDepth: 3,
} as const;
