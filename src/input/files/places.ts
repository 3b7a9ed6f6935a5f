// Which records of a file were refused, so that a later run can read just those.
import type { Located } from '../sources/outcome.js';

/**
 * Plain JSON. By member of an archive, or under empty text for any other file: `[first, last]` for a run of records,
 * and `[record, record, turn]` for one of the several that a record held.
 */
export type Places = Record<string, number[][]>;

function placeOf({ place, line }: Located): number {
  return place ?? line;
}

/** Adds a refusal, after those that came before it in its file. */
export function addPlace(refused: Map<string, Places>, outcome: Located): void {
  if (outcome.origin === undefined) return;
  const { path, member } = outcome.origin;
  const places = refused.get(path) ?? {};
  if (!Object.hasOwn(places, member)) refused.set(path, { ...places, [member]: [] });
  const runs = (refused.get(path) as Places)[member];
  const [place, last] = [placeOf(outcome), runs.at(-1)];
  if (outcome.turn !== undefined) runs.push([place, place, outcome.turn]);
  else if (last?.length === 2 && last[1] === place - 1) last[1] = place;
  else runs.push([place, place]);
}

/** Joins what several threads found. */
export function mergePlaces(parts: readonly Map<string, Places>[]): Map<string, Places> {
  const all = new Map<string, Map<string, number[][]>>();
  for (const [path, places] of parts.flatMap((part) => [...part])) {
    const members = all.get(path) ?? new Map<string, number[][]>();
    for (const [member, runs] of Object.entries(places))
      members.set(
        member,
        [...(members.get(member) ?? []), ...runs].sort((a, b) => a[0] - b[0]),
      );
    all.set(path, members);
  }
  return new Map([...all].map(([path, members]) => [path, Object.fromEntries(members)]));
}

/** The test of whether an outcome is at one of the places. It must be given a file's outcomes in their order. */
export function placeTest(places: Places, member: string): (outcome: Located) => boolean {
  const runs = Object.hasOwn(places, member) ? places[member] : [];
  let next = 0;
  return (outcome) => {
    const place = placeOf(outcome);
    while (next < runs.length && runs[next][1] < place) next++;
    for (let at = next; at < runs.length && runs[at][0] <= place; at++)
      if (runs[at].length === 2 || runs[at][2] === outcome.turn) return true;
    return false;
  };
}
