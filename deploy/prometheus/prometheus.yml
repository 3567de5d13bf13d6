global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  # List every `run` and `route` worker, standbys too. The rules and dashboards expect this job name.
  - job_name: streamclust
    authorization:
      credentials_file: /run/secrets/streamclust-token
    static_configs:
      - targets: [worker:8080]
