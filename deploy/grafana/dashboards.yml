apiVersion: 1

providers:
  - name: tripstitch
    type: file
    options:
      path: /etc/grafana/dashboards
