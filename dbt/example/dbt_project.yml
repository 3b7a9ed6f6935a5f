# Runs the package on DuckDB, over the output of `tripstitch simulate` and `tripstitch match --state`.
name: tripstitch_example
config-version: 2
profile: example

flags:
  send_anonymous_usage_stats: false

vars:
  tripstitch_events: "{{ ref('clicks') }}"
  tripstitch_travellers: "{{ ref('travellers') }}"
  tripstitch_history: "{{ ref('history') }}"
