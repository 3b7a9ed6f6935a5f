/** `FAULTS=long` adds the tests that are too slow for CI, and gives the fault suite more to do. */
export const IS_LONG = process.env.FAULTS === 'long';

/** The pool that the service's tests run with. vitest.config.ts runs them with each. */
export const POOL = process.env.POOL ?? 'memory';
