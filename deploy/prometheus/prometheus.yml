global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: tamis
    # Docker answers a service's name with the address of each of its containers.
    dns_sd_configs:
      - names: [mapper, reducer, dedup, review]
        type: A
        port: 8080
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
