// The changes that can be made to the catalogue of models. Each is pure: `ModelStore.update` applies it.
import { TripstitchError } from '../support/errors.js';
import type { Model } from '../training/model.js';
import type { Catalogue } from './redis/model-store.js';

const KEPT_MODELS = 10;
/** Of those, how many are kept for having been current, however many refits were turned down since. */
const KEPT_EARLIER = 5;

export function withModel(catalogue: Catalogue, model: Model, note: string, cookies?: number): Catalogue {
  const { version, method, verified, trainedAt, quality } = model;
  const others = catalogue.models.filter((listed) => listed.version !== version);
  const isNeeded = (listed: { version: string }): boolean =>
    listed.version === catalogue.current || catalogue.earlier.includes(listed.version);
  const spare = others.filter((listed) => !isNeeded(listed)).slice(0, KEPT_MODELS - KEPT_EARLIER - 2);
  const kept = others.filter((listed) => isNeeded(listed) || spare.includes(listed));
  return {
    ...catalogue,
    models: [{ version, method, verified, trainedAt, quality, note, cookies }, ...kept],
  };
}

/** `qualities` are by version, and were measured on the same people. */
export function withQualities(
  catalogue: Catalogue,
  qualities: Record<string, Model['quality']>,
  measuredAt: number,
): Catalogue {
  const models = catalogue.models.map((listed) =>
    Object.hasOwn(qualities, listed.version)
      ? { ...listed, quality: qualities[listed.version], measuredAt }
      : listed,
  );
  return { ...catalogue, models };
}

export function withCurrent(catalogue: Catalogue, version: string): Catalogue {
  if (!catalogue.models.some((listed) => listed.version === version)) {
    const message = `there is no model ${JSON.stringify(version)}: \`tripstitch models\` lists those that are kept`;
    throw new TripstitchError('TRIPSTITCH_NOT_FOUND', message);
  }
  const earlier = [catalogue.current ?? version, ...catalogue.earlier].filter((other) => other !== version);
  return { ...catalogue, current: version, earlier: earlier.slice(0, KEPT_EARLIER) };
}

/** Goes back one model, and pins it, or else the next refit could undo the rollback. */
export function rolledBack(catalogue: Catalogue): Catalogue {
  const [current, ...earlier] = catalogue.earlier;
  if (current === undefined)
    throw new TripstitchError('TRIPSTITCH_NOT_FOUND', 'there is no earlier model to go back to');
  return { ...catalogue, current, earlier, pinned: true };
}
