// Made by vite.config.ts when the page is built.

declare module 'virtual:tours' {
  const scenarios: Record<
    import('../../shared/live/tours/catalog.ts').TourId,
    import('../../shared/scenario/scenario.ts').Scenario
  >;
  export default scenarios;
}

declare module 'virtual:hints' {
  const url: string;
  export default url;
}

declare module 'virtual:course' {
  const course: Record<
    import('../labs/labs.ts').LabId,
    {
      /** The handout, as HTML. */
      readonly beforeHints: string;
      readonly afterHints: string;
      readonly starter: string;
      readonly types: readonly { readonly name: string; readonly text: string }[];
    }
  >;
  export default course;
}
