global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts select this job by name.
  - job_name: tripstitch
    static_configs:
      - targets: ['ingest:8080', 'trainer:8080', 'matcher:8080']
