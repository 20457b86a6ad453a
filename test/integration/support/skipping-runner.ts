import { inject, TestRunner, test } from 'vitest';

/** Reports each file as skipped, with the reason, where its project's backend is not to be had. */
export default class SkippingRunner extends TestRunner {
  override importFile(...[path, source]: Parameters<TestRunner['importFile']>): unknown {
    const unavailable = inject('backend')?.unavailable;
    return unavailable && source === 'collect' ? test.skip(unavailable) : super.importFile(path, source);
  }
}
