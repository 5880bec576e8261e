apiVersion: 1
providers:
  - name: tamis
    type: file
    options:
      path: /etc/grafana/dashboards
