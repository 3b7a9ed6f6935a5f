/** Series are named without `tripstitch_`. Samples are a minute apart, in promtool's notation. */
export interface Case {
  at: string;
  fault: Record<string, string>;
  /** Each is one change to the fault, after which the alert must not fire. */
  harmless: Record<string, string>[];
}

const steady = (value: number) => `${value}x300`;
const perMinute = (count: number) => `0+${count}x300`;
const EVENTS = 'ingest_records_total{outcome="event"}';

export const CASES: Record<string, Case> = {
  TripstitchRoleDown: {
    at: '20m',
    fault: { ingest_partitions: steady(6), matcher_partitions: '6x5 stale' },
    harmless: [{ matcher_partitions: steady(0) }, { matcher_partitions: '6x17 stale' }],
  },
  TripstitchNotReady: {
    at: '30m',
    fault: { up: steady(1), ready: steady(0) },
    harmless: [{ ready: '0x15 1x20' }],
  },
  TripstitchNoLinker: {
    at: '15m',
    fault: { linker_active: steady(0) },
    harmless: [{ 'linker_active{pod="other"}': steady(1) }],
  },
  TripstitchIngestPaused: {
    at: '10m',
    fault: { ingest_paused: steady(1) },
    harmless: [{ ingest_paused: '0x7 1x5' }],
  },
  TripstitchRedisRebuilt: {
    at: '45m',
    fault: { ingest_rebuilds_total: '0x40 1x10' },
    harmless: [{ ingest_rebuilds_total: '0x5 1x45' }, { ingest_rebuilds_total: '1x40 0x10' }],
  },
  TripstitchPoolNearlyFull: {
    at: '20m',
    fault: { pool_cookies: steady(850), pool_limit_cookies: steady(1000) },
    harmless: [{ pool_cookies: steady(750) }],
  },
  TripstitchShardMissing: {
    at: '20m',
    fault: { 'publishing_held{reason="shard"}': steady(1) },
    harmless: [{ 'publishing_held{reason="shard"}': '0x10 1x15' }],
  },
  TripstitchPublishingHeld: {
    at: '130m',
    fault: {
      'publishing_held{reason="unverified"}': steady(1),
      'publishing_held{reason="shadow"}': steady(1),
    },
    harmless: [{ 'publishing_held{reason="unverified"}': steady(0) }],
  },
  TripstitchIngestLagging: {
    at: '20m',
    fault: { ingest_lag_records: steady(60_000), [EVENTS]: perMinute(6000) },
    harmless: [{ [EVENTS]: perMinute(60_000) }, { ingest_lag_records: steady(5), [EVENTS]: steady(0) }],
  },
  TripstitchMatchingSlow: {
    at: '20m',
    fault: { waiting_oldest_seconds: perMinute(60), 'publishing_held{reason="shadow"}': steady(1) },
    harmless: [{ 'publishing_held{reason="backfill"}': steady(1) }, { waiting_oldest_seconds: steady(30) }],
  },
  TripstitchNoInput: {
    at: '45m',
    fault: { [EVENTS]: '0+100x10 1000x40' },
    harmless: [{ [EVENTS]: perMinute(1) }],
  },
  TripstitchDeadLetters: {
    at: '25m',
    fault: { [EVENTS]: perMinute(1000), 'dead_letters_total{reason="bad_time"}': perMinute(20) },
    harmless: [{ [EVENTS]: perMinute(10_000) }],
  },
  TripstitchCoverageFell: {
    at: '280m',
    fault: { [EVENTS]: perMinute(1000), 'ingest_view_events_total{view="trip"}': '0+600x200 120000x100' },
    harmless: [
      { 'ingest_view_events_total{view="trip"}': perMinute(600) },
      { 'ingest_view_events_total{view="trip"}': '0+10x200 2000x100' },
      { [EVENTS]: '0+1000x200 200000x100' },
    ],
  },
  TripstitchNoModel: {
    at: '70m',
    fault: { model_loaded: steady(0) },
    harmless: [{ model_loaded: '0x50 1x30' }],
  },
  TripstitchModelRejected: {
    at: '10m',
    fault: { model_rejected: steady(1), 'model_rejected{pod="other"}': steady(0) },
    harmless: [{ model_rejected: steady(0) }],
  },
  TripstitchModelLinksNothing: {
    at: '40m',
    fault: { model_links_nothing: '1x50' },
    harmless: [{ model_links_nothing: '1x20 0x30' }],
  },
  TripstitchRefitFailed: {
    at: '20m',
    fault: { 'refits_total{outcome="failed"}': '0x10 1x20', 'refits_total{outcome="worse"}': '0x10 1x20' },
    harmless: [{ 'refits_total{outcome="failed"}': steady(0) }],
  },
  TripstitchModelStale: {
    at: '70m',
    fault: { model_age_seconds: '700000+60x80' },
    harmless: [{ model_age_seconds: '500000+60x80' }],
  },
  TripstitchLivePrecisionLow: {
    at: '60m',
    fault: {
      'live_precision{kind="all",bound="high"}': steady(0.75),
      'live_precision{kind="all",bound="low"}': steady(0.2),
      'live_precision_tests{kind="all"}': steady(200),
      // The easy links alone look well.
      'live_precision{kind="with_login",bound="high"}': steady(1),
      'live_precision_tests{kind="with_login"}': steady(150),
      'model_quality{measure="precision"}': steady(0.9),
    },
    harmless: [
      { 'live_precision{kind="all",bound="high"}': steady(0.85) },
      { 'live_precision_tests{kind="all"}': steady(20) },
      { 'model_quality{measure="precision"}': steady(0.8) },
    ],
  },
  TripstitchScoreDrift: {
    at: '70m',
    fault: { score_drift: steady(0.3) },
    harmless: [{ score_drift: steady(0.2) }],
  },
  TripstitchRetractionStorm: {
    at: '30m',
    fault: { retractions_total: perMinute(100), published_pairs: steady(10_000) },
    harmless: [
      { published_pairs: steady(100_000) },
      { retractions_total: perMinute(1), published_pairs: steady(50) },
    ],
  },
  TripstitchTravellersAtCap: {
    at: '40m',
    fault: {
      travellers_at_cap: steady(50),
      'travellers{size="2"}': steady(1000),
      'travellers{size="1"}': steady(100_000),
    },
    harmless: [{ 'travellers{size="2"}': steady(10_000) }],
  },
};
