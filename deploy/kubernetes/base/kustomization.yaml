# A worker, a standby, the page and the collector. Kafka, Redis and the Secret "streamclust" are yours to provide.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, page.yaml, collect.yaml]
configMapGenerator:
  - name: streamclust
    literals:
      - STREAMCLUST_KAFKA=kafka:9092
      - STREAMCLUST_TOPIC=messages
      - STREAMCLUST_REDIS=redis://redis:6379
images:
  - {name: streamclust, newName: streamclust, newTag: 0.2.0}
