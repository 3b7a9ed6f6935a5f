/** `FAULTS=long` adds the tests that are too slow for CI, and gives the fault suite more to do. */
export const IS_LONG = process.env.FAULTS === 'long';
