/**
 * At most `limit` of the cookies that are due, which come oldest first. Of more, it takes the oldest and its neighbours
 * by `homeOf`. They share most of their candidates, so scoring and linking them together reads less than half as much.
 */
export function neighboursFirst(
  due: Map<string, number>,
  limit: number,
  homeOf: (cookieId: string) => number,
): Map<string, number> {
  if (due.size <= limit) return due;
  const cookies = Array.from(due, (one) => ({ one, home: homeOf(one[0]) }));
  const [oldest] = cookies;
  cookies.sort((a, b) => a.home - b.home);
  const start = Math.min(cookies.indexOf(oldest), cookies.length - limit);
  return new Map(cookies.slice(start, start + limit).map(({ one }) => one));
}
