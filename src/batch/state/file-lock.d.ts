// The package is pinned at a release without types, because 1.6.0 crashes Node 20 as it loads.
declare module 'fs-native-extensions' {
  export function tryLock(fd: number, options: { shared: boolean }): boolean;
}
