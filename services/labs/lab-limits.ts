/** Every bound on a student's code. All but the last two are counts, so they are the same on every machine. */
export const labLimits = {
  sourceBytes: 64 * 1024,
  memoryBytes: 64 * 1024 * 1024,
  stackBytes: 64 * 1024,
  /** The engine ticks once in 10,000 branches and calls. An order runs from one effect to the next. */
  ticksPerOrder: 100,
  ticksPerCheck: 10_000,
  /** These two leave room to work off the longest queue of any check in one go. */
  questionsPerOrder: 5_000,
  effectsPerHandler: 1_000,
  reportLength: 50_000,
  statesPerExploration: 4_000,
  statesAfterFailure: 300,
  /** The sizes of a failing story that are tried in search of the smallest, added up. */
  sizeEffort: 800,
  /** In moves replayed, for each failure. */
  shrinkEffort: 20_000,
  extraSeeds: 20,
  graderHeapMegabytes: 768,
  /** For work that no count sees, such as one huge operation on a string, done over and over. */
  orderCpuMs: 5_000,
  graderCpuMs: 120_000,
} as const;
