#!/usr/bin/env node
import { readdir, readFile } from 'node:fs/promises';
import { Command } from 'commander';
import { configureNativeLibraries } from '../index/vectors/backends.js';
import { TripstitchError } from '../support/errors.js';
import { arrangeHelp, TASKS } from './help.js';

/** Each file in `commands` adds the command of its name, and imports heavy modules inside its action. */
interface CommandModule {
  register(program: Command): void;
}

async function createProgram(): Promise<Command> {
  const manifest = await readFile(new URL('../../package.json', import.meta.url), 'utf8');
  const { version, description } = JSON.parse(manifest) as { version: string; description: string };
  const program = new Command('tripstitch').description(description).version(version);
  const folder = new URL('commands/', import.meta.url);
  const order = Object.values(TASKS).flat();
  const place = (file: string): number => order.indexOf(file.slice(0, -'.js'.length));
  const files = (await readdir(folder))
    .filter((name) => name.endsWith('.js'))
    .sort((a, b) => place(a) - place(b));
  // Only help and the advice on a misspelt name need every command.
  const named = `${process.argv[2]}.js`;
  for (const file of files.includes(named) ? [named] : files) {
    const module = (await import(new URL(file, folder).href)) as CommandModule;
    module.register(program);
  }
  await arrangeHelp(program);
  return program;
}

/** Mistakes of the user and of the operating system get one line. Anything else is our bug, and keeps its stack. */
function isExpected(error: unknown): error is Error {
  return error instanceof TripstitchError || (error instanceof Error && 'syscall' in error);
}

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit(0);
});

configureNativeLibraries();
try {
  await (await createProgram()).parseAsync();
} catch (error) {
  if (!isExpected(error)) throw error;
  process.stderr.write(`error: ${error.message}\n`, () => process.exit(1));
}
