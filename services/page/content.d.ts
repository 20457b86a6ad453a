// Made by vite.config.ts when the page is built.

declare module 'virtual:tours' {
  const scenarios: Record<
    import('../../shared/live/tours/catalog.ts').TourId,
    import('../../shared/scenario/scenario.ts').Scenario
  >;
  export default scenarios;
}
