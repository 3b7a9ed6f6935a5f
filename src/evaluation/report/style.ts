/** Each is for a light page and a dark one. `light-dark()` would leave older browsers with no colours. */
const COLOURS = {
  page: ['#f4f5f7', '#111418'],
  card: ['#fff', '#1b1f25'],
  line: ['#dfe3e8', '#323943'],
  text: ['#1a2028', '#e6e9ee'],
  quiet: ['#5a6573', '#9ba6b4'],
  for: ['#0f766e', '#4fd1bf'],
  tint: ['#d9f3ee', '#163c38'],
  against: ['#b43c0b', '#fb9a62'],
  paper: ['#c2570c', '#fb9a62'],
  blue: ['#3b63c9', '#86a8ff'],
  siamese: ['#a23fa8', '#e19ae6'],
  levels: ['#4b5563', '#c3cad4'],
  doc2vec: ['#a3abb6', '#6f7a88'],
};

function palette(scheme: 0 | 1): string {
  return Object.entries(COLOURS)
    .map(([name, colours]) => `--${name}: ${colours[scheme]};`)
    .join(' ');
}

export const STYLE = `
:root {
  color-scheme: light dark;
  ${palette(0)}
  font: 15px/1.5 system-ui, sans-serif;
  font-variant-numeric: tabular-nums;
}
@media screen and (prefers-color-scheme: dark) { :root { ${palette(1)} } }
* { box-sizing: border-box; margin: 0; }
body { max-width: 76rem; margin: auto; padding: 2rem 1rem 4rem; background: var(--page); color: var(--text); }
header, section { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; }
section { margin-top: 3rem; }
h1 { font-size: 1.8rem; line-height: 1.2; overflow-wrap: anywhere; }
h2 { font-size: 1.35rem; line-height: 1.2; }
h3 { font-size: 1rem; }
a { color: var(--for); }
nav { display: flex; flex-wrap: wrap; gap: .25rem 1.25rem; }
p, figcaption, dt, small { color: var(--quiet); }
figcaption { margin-bottom: .5rem; font-size: .87rem; }
.pair, .headlines, .stack { display: grid; gap: 1rem; }
.stack { grid-template-columns: minmax(0, 1fr); align-content: start; }
.pair { grid-template-columns: repeat(auto-fill, minmax(min(100%, 32rem), 1fr)); }
.headlines { grid-template-columns: repeat(auto-fit, minmax(min(100%, 9.5rem), 1fr)); }
figure, article, .card { min-width: 0; padding: 1rem 1.25rem; background: var(--card); border: 1px solid var(--line); border-radius: 8px; break-inside: avoid; }
.headlines strong { display: block; font-size: 2rem; line-height: 1.3; color: var(--for); }

.lead { font-size: 1.1rem; color: var(--text); }
.note { margin-top: .5rem; font-size: .87rem; }
.worth { max-width: 52rem; }
.worth tr > :last-child { font-weight: 650; color: var(--for); }
.scroll { overflow-x: auto; }
.scroll th:first-child { position: sticky; left: 0; min-width: 6.5rem; background: var(--card); }
.methods th:first-child { box-shadow: inset -1px 0 var(--line); }
table { width: 100%; border-collapse: collapse; font-size: .87rem; }
th, td { padding: .4rem .4rem; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap; }
tr:last-child > td, tbody tr:last-child > th { border-bottom: 0; }
th:first-child { padding-left: 0; text-align: left; white-space: normal; }
thead th { color: var(--quiet); font-weight: 600; white-space: normal; vertical-align: bottom; }
.points tbody th { font-family: ui-monospace, monospace; font-size: .95em; white-space: nowrap; }
.points small { display: block; }
.caveat { padding-left: .75rem; border-left: 3px solid var(--against); }
tbody th { font-weight: 400; }
td small { font-size: .85em; }
.methods tbody tr:first-child > * { font-weight: 650; }

.default { --series: var(--for); }
.paper { --series: var(--paper); }
.reduced { --series: var(--blue); }
.siamese { --series: var(--siamese); }
.levels { --series: var(--levels); }
.doc2vec { --series: var(--doc2vec); }
.recall { --series: var(--blue); }
.paper, .recall { --dashes: 7 3; }
.reduced { --dashes: 2 3; }
.siamese { --dashes: 9 3 2 3; }
.doc2vec { --dashes: 4 4; }
svg { overflow: visible; }
.plot { padding: 30px 16px 42px 38px; }
.plot > svg { display: block; width: 100%; height: 15rem; fill: var(--quiet); font-size: 12px; text-anchor: middle; }
svg line { stroke: var(--line); }
svg .ideal { stroke: var(--quiet); stroke-dasharray: 4 4; }
.series polyline { fill: none; stroke: var(--series); stroke-width: 1.75; stroke-dasharray: var(--dashes, none); stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.series.default polyline { stroke-width: 2.75; }
.series circle { fill: var(--series); stroke: var(--card); stroke-width: 1.25; }
.legend { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 1rem; padding: .25rem 0 0; list-style: none; font-size: .87rem; }
.legend svg { margin-right: .4em; }
.bars { display: grid; grid-template-columns: fit-content(55%) 1fr max-content; align-items: center; gap: .2rem .75rem; font-size: .87rem; }
.bars h4 { grid-column: 1 / -1; margin-top: .5rem; }
.bars span { overflow-wrap: anywhere; }
.bars i { border-top: .8rem solid var(--series); }
.bars b { font-weight: 400; text-align: right; }

article { display: flex; flex-wrap: wrap; align-items: start; gap: .4rem 1.5rem; font-size: .87rem; }
article h3 { display: flex; flex: 100%; flex-wrap: wrap; align-items: baseline; gap: 0 1rem; }
.right h3 span, .for b { color: var(--for); }
.wrong h3 span, .against b { color: var(--against); }
article h3 small { font-weight: 400; font-size: .87rem; }
article table { flex: 1 1 30rem; table-layout: fixed; font-size: inherit; }
article th:first-child { width: 4.5rem; color: var(--quiet); vertical-align: top; }
article td { text-align: left; vertical-align: top; white-space: normal; overflow-wrap: anywhere; }
article td div + div { margin-top: .2rem; }
article ul { display: grid; flex: 1 1 30rem; gap: .3rem; padding: .4rem 0 0; list-style: none; }
article li { display: grid; grid-template-columns: 4.2rem minmax(0, 1fr); overflow-wrap: anywhere; }
article li small { font-size: inherit; }
mark { padding: 0 .15em; border-radius: 3px; background: var(--tint); color: inherit; }
.notes { display: grid; gap: .4rem; padding-left: 2.25rem; overflow-wrap: anywhere; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: .4rem 1.25rem; overflow-wrap: anywhere; }

@media screen and (max-width: 559px) {
  figure, article, .card { padding: .75rem; }
  th, td { padding-inline: .25rem; }
  .points tr { display: grid; grid-template-columns: repeat(4, minmax(0, 1fr)); border-top: 1px solid var(--line); }
  .points tr > * { border: 0; font-size: 12px; white-space: normal; }
  .notes { padding-left: 1.75rem; }
  .plot .crowded { display: none; }
  .points th:first-child { grid-column: 1 / -1; padding-bottom: 0; }
  dl { display: block; }
  dd + dt { margin-top: .5rem; }
}
@media print {
  :root { color-scheme: light; font-size: 12px; print-color-adjust: exact; }
  body { padding: 0; background: none; }
  nav { display: none; }
  header, section { display: block; }
  :is(header, section) > * + * { margin-top: 1rem; }
  p { break-inside: avoid; }
  h2, h2 + p, .caveat { break-after: avoid; }
  .pair { grid-template-columns: 1fr 1fr; }
  .pair > .card, .stack, #replay figure { grid-column: 1 / -1; }
  .scroll { overflow: visible; }
}
`;
