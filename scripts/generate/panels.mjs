// What the dashboard shows. Queries are keyed by their legends.
// Every matcher reports the whole pool and the model, so those take max(). Only the active linker reports links.

const rate = (metric) => `rate(tripstitch_${metric}[$__rate_interval])`;
const rateBy = (label, metric) => ({ [`{{${label}}}`]: `sum by (${label}) (${rate(metric)})` });
const quantile = (share, metric) => `histogram_quantile(${share}, sum by (le) (${rate(`${metric}_bucket`)}))`;
const inRange = (metric) => `increase(tripstitch_${metric}[$__range])`;
const livePairs = (outcomes) => `sum(${inRange(`live_pairs_total{outcome=~"${outcomes}"}`)})`;

const stat = (title, description, query, more) => ({
  type: 'stat',
  title,
  description,
  queries: { [title]: query },
  ...more,
});
const chart = (title, description, unit, queries, more) => ({ title, description, unit, queries, ...more });
const distribution = (title, description, metric) => ({
  type: 'bargauge',
  title,
  description,
  queries: { '{{le}}': `sum by (le) (${inRange(`${metric}_bucket`)})` },
});
const share = { unit: 'percentunit', max: 1 };
const steps = (below, from, above) => ({
  steps: [
    [below, null],
    [above, from],
  ],
});

export const ROWS = {
  'At a glance': [
    [
      stat('Ready processes', 'Of all roles', 'sum(tripstitch_ready)', steps('red', 1, 'green')),
      stat('Pool', 'Cookies that can be matched', 'max(tripstitch_whole_pool_cookies)'),
      stat('Linked pairs', 'Published and not retracted', 'sum(tripstitch_published_pairs)'),
      stat('Model age', 'Since the model in use was trained', 'max(tripstitch_model_age_seconds)', {
        unit: 's',
      }),
      stat('Threshold', 'The least probability that behaviour links', 'max(tripstitch_threshold)', share),
      stat(
        'Resolve hit rate',
        'The share of answers with a match, in this time range',
        `sum(${inRange('resolves_total{outcome="hit"}')}) / sum(${inRange('resolves_total')})`,
        share,
      ),
    ],
    [
      {
        type: 'stat',
        title: 'Live precision',
        description:
          'The share of all links by behaviour that are right, with a 90% interval. The estimate appears once that is narrow',
        queries: { '{{bound}}': 'max by (bound) (tripstitch_live_precision{kind="all"})' },
        ...share,
      },
      {
        type: 'stat',
        title: 'Sample of live precision',
        description: 'The logins that have tested links of each kind, under this model and threshold',
        queries: { '{{kind}}': 'max by (kind) (tripstitch_live_precision_tests{kind!="all"})' },
      },
      stat(
        'Live recall',
        'Of the pairs that logins revealed in this time range, the share already linked',
        `${livePairs('confirmed')} / ${livePairs('confirmed|missed')}`,
        share,
      ),
    ],
  ],
  'Is it keeping up?': [
    [
      chart(
        'Throughput',
        'Input records, by what became of them',
        'rps',
        rateBy('outcome', 'ingest_records_total'),
      ),
      chart('Lag', 'Records not yet read, and cookies not yet matched', 'short', {
        'ingest: {{topic}}': 'sum by (topic) (tripstitch_ingest_lag_records)',
        'matcher: {{topic}}': 'max by (topic) (tripstitch_matcher_lag_records)',
        'waiting cookies': 'sum(tripstitch_waiting_cookies)',
        'cookies to rescore': 'sum(tripstitch_stale_cookies)',
        'linker input': 'max(tripstitch_linker_pending)',
      }),
      chart('Time to match', "From a profile's change to its match event, quiet period included", 's', {
        median: quantile(0.5, 'time_to_match_seconds'),
        p99: quantile(0.99, 'time_to_match_seconds'),
        'p99 after the quiet period': quantile(0.99, 'match_delay_seconds'),
      }),
    ],
    [
      chart(
        'Cookies scored',
        'By the reason for scoring them',
        'ops',
        rateBy('reason', 'cookies_scored_total'),
      ),
      chart('Holds', 'Above 0, work or output is held back', 'short', {
        'publishing: {{reason}}': 'max by (reason) (tripstitch_publishing_held)',
        'ingest: paused': 'max(tripstitch_ingest_paused)',
        'ingest: rebuilding Redis': 'max(tripstitch_ingest_rebuilding)',
      }),
      chart('API load', 'Requests that wait for their turn, and those refused each second', 'short', {
        waiting: 'sum(tripstitch_http_waiting_requests)',
        refused: `sum(${rate('http_shed_total')}) or vector(0)`,
      }),
      chart('Interruptions', 'Failures of Kafka, Redis or the registry, each retried', 'ops', {
        '{{cause}}{{step}}': `sum by (cause) (${rate('ingest_interruptions_total')}) or sum by (step) (${rate('retries_total')})`,
      }),
    ],
  ],
  'Does resolve answer?': [
    [
      chart('Resolve answers', 'A hit has at least one match', 'rps', rateBy('outcome', 'resolves_total')),
      chart('Resolve latency', 'From a request to its answer, waiting included', 's', {
        median: quantile(0.5, 'resolve_seconds'),
        p99: quantile(0.99, 'resolve_seconds'),
      }),
    ],
  ],
  'Is the input sound?': [
    [
      chart('Dead letters', 'Records refused, by reason', 'rps', rateBy('reason', 'dead_letters_total')),
      chart(
        'Set aside',
        'Readable records left out, by reason',
        'rps',
        rateBy('reason', 'ingest_set_aside_total'),
      ),
      chart(
        'Field coverage',
        'Share of events with data for each view. A fall points to a change in tracking',
        'percentunit',
        {
          '{{view}}': `sum by (view) (${rate('ingest_view_events_total')}) / scalar(sum(${rate('ingest_records_total{outcome="event"}')}))`,
        },
        share,
      ),
    ],
  ],
  'What does it publish?': [
    [
      chart('Matches and retractions', 'Events published, by source', 'ops', {
        'match: {{source}}': `sum by (source) (${rate('matches_total')})`,
        'retraction: {{source}}': `sum by (source) (${rate('retractions_total')})`,
      }),
      chart('Traveller sizes', 'Travellers by their cookies. Large ones suggest wrong links', 'short', {
        '{{size}}': 'sum by (size) (tripstitch_travellers)',
        'at the cap': 'sum(tripstitch_travellers_at_cap)',
      }),
      chart('Traveller changes', 'By kind', 'ops', rateBy('change', 'traveller_changes_total')),
    ],
    [
      distribution('Best scores', "Each new cookie's best candidate, in this time range", 'best_score'),
      distribution('Match probabilities', 'Of the matches published in this time range', 'match_probability'),
      chart(
        'Live precision by kind',
        'Links in a traveller with a login are few and easy. Those in an anonymous one take two logins to test',
        'percentunit',
        { '{{kind}}: {{bound}}': 'max by (kind, bound) (tripstitch_live_precision{kind!="all"})' },
        share,
      ),
      chart(
        'Tested by logins',
        'Earlier decisions that a login settled',
        'ops',
        rateBy('outcome', 'live_pairs_total'),
      ),
    ],
    [
      chart('Cookies in crowds', 'Their behaviour links nobody', 'short', {
        '{{kind}}': 'sum by (kind) (tripstitch_crowd_cookies)',
      }),
      chart('Distrusted logins', 'They link nothing', 'short', {
        '{{reason}}': 'sum by (reason) (tripstitch_distrusted_logins)',
      }),
      chart('Distrusted identifiers', 'They prove nothing', 'short', {
        '{{reason}}': 'sum by (reason) (tripstitch_distrusted_identifiers)',
      }),
    ],
  ],
  'Is the model healthy?': [
    [
      chart(
        'Model quality',
        'Measured on held-out people, in training',
        'percentunit',
        { '{{measure}}': 'max by (measure) (tripstitch_model_quality)' },
        share,
      ),
      chart(
        'Drift',
        "Population stability index of best scores, against this model's first. Alerts at 0.25",
        'none',
        {
          drift: 'max(tripstitch_score_drift)',
        },
      ),
      chart('Refits', 'In the last hour, by outcome', 'short', {
        '{{outcome}}': 'sum by (outcome) (increase(tripstitch_refits_total[1h]))',
      }),
      chart('Refit time', 'The last refit, and the last build of an index', 's', {
        refit: 'max(tripstitch_refit_seconds)',
        index: 'max(tripstitch_index_build_seconds)',
      }),
    ],
  ],
  'Does it have room?': [
    [
      chart('Pool size', 'Cookies in the pool, as each matcher sees it', 'short', {
        '{{instance}}': 'tripstitch_pool_cookies',
      }),
      chart('Memory', 'Resident, by process', 'bytes', { '{{instance}}': 'process_resident_memory_bytes' }),
      chart('CPU', 'Cores in use, by process', 'short', {
        '{{instance}}': 'rate(process_cpu_seconds_total[$__rate_interval])',
      }),
    ],
  ],
};
