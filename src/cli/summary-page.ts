import { JOURNEY_DAYS } from '../batch/summary/journeys.js';
import type { Summary } from '../batch/summary/summary.js';
import { Markup, markup } from '../evaluation/report/markup.js';
import { STYLE } from '../evaluation/report/style.js';
import type { Interval } from '../linking/intervals.js';
import { withInterval } from '../training/describe.js';
import { counted, grouped, percent } from '../support/wording.js';

function headline(title: string, figure: string, note: string): Markup {
  return markup`<div class="card">${title}<strong>${figure}</strong><small>${note}</small></div>`;
}

function table(title: string, note: string, rows: [string, number | string][]): Markup {
  const body = rows.map(
    ([name, value]) =>
      markup`<tr><th scope="row">${name}</th><td>${typeof value === 'number' ? grouped(value) : value}</td></tr>`,
  );
  return markup`<div class="card"><h2>${title}</h2><p>${note}</p><table><tbody>${body}</tbody></table></div>`;
}

function headlines({ estimatedPeopleInterval: { low, high }, bookings, ...summary }: Summary): Markup[] {
  const several = summary.travellersWithSeveralDevices;
  return [
    summary.model.verified
      ? headline(
          'People, estimated',
          grouped(summary.estimatedPeople),
          `Between ${grouped(low)} and ${grouped(high)} nine times in ten, behind ${counted(summary.cookies, 'cookie')}.`,
        )
      : headline(
          'People',
          `At most ${grouped(high)}`,
          'Without logins, nothing shows how many cookies a person has.',
        ),
    headline(
      'Travellers seen on several devices',
      grouped(several),
      `That is ${percent(several / (summary.travellers || 1))} of travellers. Links that were missed hide more.`,
    ),
    headline(
      'Bookings that began on another device',
      bookings.count > 0 ? grouped(bookings.beganOnAnotherDevice) : 'No bookings',
      bookings.count > 0
        ? `That is ${percent(bookings.beganOnAnotherDevice / bookings.count)} of ${counted(bookings.count, 'booking')}.`
        : 'No event had a conversion field.',
    ),
  ];
}

function details({ bookings, pairs, model, loginShare, ...summary }: Summary): (Markup | false)[] {
  const total = (counts: Record<string, number>): number => Object.values(counts).reduce((a, b) => a + b, 0);
  const measured = (share: number, interval: Interval): string =>
    model.verified && model.recall > 0 ? withInterval(share, interval) : 'Not known';
  return [
    table(
      'From cookies to people',
      'A traveller is a set of linked cookies. The estimate of people also allows for the links that were missed or are wrong.',
      [
        ['Cookies', summary.cookies],
        ['Travellers', summary.travellers],
        ['Travellers with several cookies', summary.travellersWithSeveralCookies],
        model.verified
          ? ['People, estimated', summary.estimatedPeople]
          : ['People, at most', summary.estimatedPeopleInterval.high],
        ['People who ever log in', loginShare ? percent(loginShare.estimate) : 'Not known'],
      ],
    ),
    bookings.count > 0 &&
      table(
        'Bookings',
        `A booking began with its traveller's first visit in the ${JOURNEY_DAYS} days before it.`,
        [
          ['Bookings', bookings.count],
          ['Began on another cookie', bookings.beganOnAnotherCookie],
          ['Began on another device', bookings.beganOnAnotherDevice],
          ['Value of all, less refunds', Math.round(bookings.value)],
          ['Value of those that began on another device', Math.round(bookings.valueBeganOnAnotherDevice)],
        ],
      ),
    table(
      'Links',
      `Model ${model.version} links by behaviour from a probability of ${percent(model.threshold)}.`,
      [
        ['Pairs linked by login', pairs.login],
        ['Pairs linked by an identifier or a ruling', pairs.identifier + pairs.ruling],
        ['Pairs linked by behaviour', pairs.behaviour],
        ['Share of those expected to be right', measured(model.precision, model.precisionInterval)],
        [
          'Share of true pairs that behaviour is expected to find',
          measured(model.recall, model.recallInterval),
        ],
      ],
    ),
    table(
      'Left unlinked',
      'A crowd is a set of strangers who look like one person. Crawlers are not counted as people.',
      [
        ['Cookies in crowds', total(summary.crowdCookies)],
        ['Distrusted logins', total(summary.distrustedLogins)],
        ['Shared devices', summary.setAside.shared_device],
        ['Crawlers', summary.setAside.crawler],
      ],
    ),
  ];
}

/** summary.html: one page that loads nothing else, and names no cookie. */
export function summaryPage(summary: Summary): string {
  const { period, model } = summary;
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>The people behind your cookies</title>
<style>${new Markup(STYLE)} .card p { margin: .4rem 0; } .pair { margin-top: 1rem; }</style>
<header>
<h1>The people behind your cookies</h1>
${period && markup`<p>Events from ${period.from.slice(0, 10)} to ${period.to.slice(0, 10)}.</p>`}
${!model.verified && markup`<p><b>Unverified:</b> there were no logins to check against, so these figures are rough.</p>`}
<div class="headlines">${headlines(summary)}</div>
</header>
<main class="pair">${details(summary)}</main>
</html>
`.text;
}
