/** Bounds on network, scenario and crash-test files, so that no file can exhaust memory or time. */
export const fileLimits = {
  maxBytes: 16 * 1024 * 1024,
  /** Commas, colons and other marks that can start a value. An account takes five to nine. */
  maxSeparators: 1_500_000,
  maxMappingKeys: 10_000,
  maxDepth: 20,
  /** The values that all aliases stand for, counted as if each were written out. */
  maxAliasedValues: 1_000_000,
  maxNodes: 200,
  maxSteps: 10_000,
  maxWaitSeconds: 3_600,
  maxAtmTimeoutSeconds: 30,
  /** The jobs, the requests or the commands of a crash test. */
  maxWorkItems: 1_000,
  maxFaultDepth: 3,
} as const;
