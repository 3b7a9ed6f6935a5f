import type { View } from '../../index/signals/view.js';
import { LARGE_POOL } from './folds.js';
import { gainOf, LEAST_PAIRS_GAINED, mean, type Reach, together } from './reach.js';

/** Days and hours make many keys, so their views go where one person's cookies share fewer of them than this. */
const LEAST_TIME_KEPT = 0.002;
/** Where rare keys bring this share of the true pairs together, a faint view decides little, and a large pool drops it. */
const WELL_REACHED = 0.4;
/** A view is faint if a person's other cookie holds less than this share of its keys, beyond chance. */
const FAINT = 0.04;

/**
 * Leaves out the views that would cost time and memory for nothing. A view that the model in use has gets more
 * leeway, and one that it lacks less, since a change of views means a new index.
 */
export function worthKeeping<Measured extends Reach & { view: View }>(
  measured: readonly Measured[],
  inUse: readonly string[],
  cookies: number,
): Measured[] {
  const reached = together(
    measured.filter(({ view }) => !view.common && !view.timed),
    new Float32Array(measured[0].chances.length),
  );
  const reachedShare = mean(reached);
  return measured.filter((one) => {
    const { name, timed, common, steady } = one.view;
    const leeway = inUse.length === 0 ? 1 : inUse.includes(name) ? 1.5 : 1 / 1.5;
    if (timed && !common && one.kept * leeway < LEAST_TIME_KEPT) return false;
    // Values that one person's cookies never share may still go together, as a phone and a laptop do.
    if (steady || !(timed ?? common)) return true;
    if (cookies <= LARGE_POOL || reachedShare < WELL_REACHED * leeway) return true;
    return one.kept * leeway >= FAINT || gainOf(one, reached) * reached.length >= LEAST_PAIRS_GAINED;
  });
}
