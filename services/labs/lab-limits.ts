/** Every bound on a student's code. All but the last two are counts, so they are the same on every machine. */
export const labLimits = {
  sourceBytes: 64 * 1024,
  memoryBytes: 64 * 1024 * 1024,
  stackBytes: 64 * 1024,
  /**
   * The JavaScript engine ticks once in 10,000 branches and calls. An order is one turn of the student's code, from one
   * `yield*` to the next.
   */
  ticksPerOrder: 100,
  ticksPerCheck: 10_000,
  /**
   * The limits on database calls in one turn, which are high enough to process the longest queue of any check at once.
   */
  questionsPerOrder: 5_000,
  effectsPerHandler: 1_000,
  reportLength: 50_000,
  statesPerExploration: 4_000,
  statesAfterFailure: 300,
  /** After a failure, the grader tries smaller versions of the same run. This bounds the sum of their sizes. */
  sizeEffort: 800,
  /** How many simulator moves may be replayed to shorten each failing run. */
  shrinkEffort: 20_000,
  extraSeeds: 20,
  graderHeapMegabytes: 768,
  /** The CPU time for one turn. It catches work that the counts miss, such as a huge string operation in a loop. */
  orderCpuMs: 5_000,
  graderCpuMs: 120_000,
} as const;
