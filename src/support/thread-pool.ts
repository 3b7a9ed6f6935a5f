import { Piscina } from 'piscina';
import { YOUNG_HEAP_MB } from './thread.js';
import { fromPosted, toPosted } from './thread-errors.js';

type Tasks = Record<string, (input: never) => unknown>;

export interface Task {
  name: string;
  input: unknown;
}

/** Workers that take tasks from one queue. The module's default export is `handlerOf` its tasks. */
export class ThreadPool<Api extends Tasks> {
  private readonly pool: Piscina<Task, unknown>;
  /** Why no more tasks are taken. */
  private ended: Error | undefined;

  constructor(module: URL, threads: number) {
    this.pool = new Piscina({
      filename: module.href,
      minThreads: threads,
      maxThreads: threads,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
    });
    this.pool.on('error', (error: Error) => (this.ended ??= error));
  }

  async run<Name extends keyof Api & string>(
    name: Name,
    input: Parameters<Api[Name]>[0],
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    if (this.ended) throw this.ended;
    try {
      return (await this.pool.run({ name, input })) as Awaited<ReturnType<Api[Name]>>;
    } catch (error) {
      throw fromPosted(error);
    }
  }

  /** Tasks that have not finished fail. */
  stop(): Promise<void> {
    this.ended ??= new Error('the workers have been stopped');
    return this.pool.destroy();
  }
}

export function handlerOf(tasks: Tasks): (task: Task) => Promise<unknown> {
  return async ({ name, input }) => {
    try {
      return await tasks[name](input as never);
    } catch (error) {
      throw toPosted(error);
    }
  };
}
