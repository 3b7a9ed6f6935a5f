/**
 * The tests' processes are short-lived, and Node 20 spends a fifth of their time on optimising code that soon has
 * no more to do. This makes it wait longer. Later versions of Node lack the flag.
 */
export const NODE_FLAGS = process.versions.node.startsWith('20.') ? ['--interrupt-budget=600000'] : [];
