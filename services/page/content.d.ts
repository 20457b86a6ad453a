// Made by vite.config.ts when the page is built.

declare module 'virtual:chapters' {
  const chapters: readonly import('../../shared/live/chapters/chapter.ts').Chapter[];
  export default chapters;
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
