/** Every bound on a student's code. All but the last are counts, so they are the same on every machine. */
export const labLimits = {
  sourceBytes: 64 * 1024,
  memoryBytes: 64 * 1024 * 1024,
  stackBytes: 64 * 1024,
  /** The engine ticks once in 10,000 branches and calls. An order runs from one effect to the next. */
  ticksPerOrder: 50,
  ticksPerGrading: 3_000,
  questionsPerOrder: 100,
  effectsPerHandler: 50,
  reportLength: 50_000,
  statesPerExploration: 20_000,
  statesAfterFailure: 500,
  /** In moves replayed, for each failure. */
  shrinkEffort: 30_000,
  extraSeeds: 20,
  graderHeapMegabytes: 384,
  /** For work that no count sees, such as one huge operation on a string, done over and over. */
  graderCpuMs: 9_000,
} as const;
