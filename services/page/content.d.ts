// Made by vite.config.ts when the page is built.

declare module 'virtual:tours' {
  const scenarios: Record<
    import('../../shared/live/tours/catalog.ts').TourId,
    import('../../shared/scenario/scenario.ts').Scenario
  >;
  export default scenarios;
}

declare module 'virtual:course' {
  const course: {
    /** As HTML. */
    readonly primer: string;
    /** The addresses of each lab's material: first with its hints, then without. */
    readonly files: Record<import('../labs/labs.ts').LabId, readonly string[]>;
  };
  export default course;
}
