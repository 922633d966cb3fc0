global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - rules.yml

scrape_configs:
  # Any one web process answers for the whole gateway.
  - job_name: varco
    authorization:
      credentials_file: varco-metrics-token
    static_configs:
      - targets: ["127.0.0.1:8000"]
