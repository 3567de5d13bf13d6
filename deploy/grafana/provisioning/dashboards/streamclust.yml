apiVersion: 1
providers:
  - name: streamclust
    folder: streamclust
    type: file
    options:
      path: /etc/grafana/dashboards
