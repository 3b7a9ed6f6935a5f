import { JOURNEY_DAYS } from '../batch/summary/journeys.js';
import type { Summary } from '../batch/summary/summary.js';
import { Markup, markup } from '../evaluation/report/markup.js';
import { STYLE } from '../evaluation/report/style.js';
import { tableCard } from '../evaluation/report/table.js';
import type { Interval } from '../linking/intervals.js';
import { withInterval } from '../training/describe.js';
import { counted, grouped, percent } from '../support/wording.js';
import type { SummaryText } from './summary-text.js';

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

const NO_DEVICES = 'No event had a device, an operating system or a user agent.';

function headlines({
  estimatedPeopleInterval: { low, high },
  bookings,
  ...summary
}: Summary): (Markup | false)[] {
  const several = summary.travellersWithSeveralDevices;
  const ofDevices = (title: string, count: number, note: string): Markup =>
    summary.cookiesWithDevice > 0
      ? headline(title, grouped(count), note)
      : headline(title, 'Not known', NO_DEVICES);
  return [
    headline(
      'People, estimated',
      grouped(summary.estimatedPeople),
      `Probably between ${grouped(low)} and ${grouped(high)}, allowing for missed and wrong links.`,
    ),
    ofDevices(
      'Travellers seen on several devices',
      several,
      `That is ${percent(several / (summary.travellers || 1))} of travellers. Links that were missed hide more.`,
    ),
    bookings.count > 0 &&
      ofDevices(
        'Bookings that began on another device',
        bookings.beganOnAnotherDevice,
        `That is ${percent(bookings.beganOnAnotherDevice / bookings.count)} of ${counted(bookings.count, 'booking')}.`,
      ),
  ];
}

function details({ bookings, pairs, model, loginShare, ...summary }: Summary): (Markup | false)[] {
  const total = (counts: Record<string, number>): number => Object.values(counts).reduce((a, b) => a + b, 0);
  const measured = (share: number | null, interval: Interval): string => {
    if (model.recall === 0) return 'No links';
    return model.verified && share !== null ? withInterval(share, interval) : 'Not known';
  };
  const ifDevices = (figure: number): number | string =>
    summary.cookiesWithDevice > 0 ? figure : 'Not known';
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
          ['Began on another device', ifDevices(bookings.beganOnAnotherDevice)],
          ['Value of all, less refunds', Math.round(bookings.value)],
          [
            'Value of those that began on another device',
            ifDevices(Math.round(bookings.valueBeganOnAnotherDevice)),
          ],
        ],
      ),
    table(
      'Links',
      model.threshold < 1
        ? `Model ${model.version} links by behaviour from a probability of ${percent(model.threshold)}.`
        : `Model ${model.version} links nothing by behaviour.`,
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
export function summaryPage(summary: Summary, text: SummaryText): string {
  const { period, model } = summary;
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>The people behind your cookies</title>
<style>${new Markup(STYLE)} .card p { margin: .4rem 0; } .pair { margin-top: 1rem; } .pair td { white-space: normal; }</style>
<header>
<h1>The people behind your cookies</h1>
<p class="lead">${text.sentence}</p>
${tableCard(text.table, 'worth')}
${text.warning !== undefined && markup`<p class="caveat">${text.warning}</p>`}
${!model.verified && markup`<p class="caveat"><b>Unverified:</b> there were no logins to check against, so these figures are rough.</p>`}
${period && markup`<p>Events from ${period.from.slice(0, 10)} to ${period.to.slice(0, 10)}.</p>`}
<div class="headlines">${headlines(summary)}</div>
<ul class="card notes">${text.findings.map((line) => line !== text.warning && markup`<li>${line}</li>`)}</ul>
</header>
<main class="pair">${details(summary)}</main>
</html>
`.text;
}
