// The entry of the threads of the paper's method. One that searches serves a single pool of points.
import { sendNoticesTo } from '../../index/vectors/backends.js';
import { handlerOf } from '../../support/thread-pool.js';
import { fitForest } from './forests.js';
import { PointSearch, type Shape } from './point-search.js';
import { Points, type SharedPoints } from './points.js';

let pool: { points: Points; search: PointSearch } | undefined;

const tasks = {
  fitForest,

  nearest({
    shared,
    shape,
    slots,
    count,
  }: {
    shared: SharedPoints;
    shape: Shape;
    slots: number[];
    count: number;
  }): Float64Array[] {
    const points = pool?.points ?? new Points(shared);
    pool ??= { points, search: new PointSearch(points, shape) };
    return pool.search.nearest(
      slots.map((slot) => ({ slot, vectors: points.at(slot) })),
      count,
      false,
    );
  },
};

// The thread that started this one gives notice of the back ends.
sendNoticesTo(() => undefined);

export type SearchTasks = typeof tasks;
export default handlerOf(tasks);
