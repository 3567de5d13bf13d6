# The job to add to a Prometheus in the cluster. Annotations will not do, since they cannot carry the token.
scrape_configs:
  - job_name: streamclust
    authorization:
      credentials_file: /etc/prometheus/secrets/streamclust/STREAMCLUST_TOKEN
    kubernetes_sd_configs:
      - role: pod
        # Name the workers' namespace: the token goes to every pod in it that has the label.
        namespaces: {names: [default]}
        selectors:
          - {role: pod, label: app.kubernetes.io/name=streamclust}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: http, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
