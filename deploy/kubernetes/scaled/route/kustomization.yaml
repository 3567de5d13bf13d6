apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
nameSuffix: -route
replicas:
  - {name: streamclust, count: 2}
labels:
  - {pairs: {app.kubernetes.io/component: route}, includeSelectors: true}
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=streamclust}
    patch: |-
      - {op: replace, path: /spec/template/spec/containers/0/args, value: [route, --routed-topic, matches]}
  # The page and the collector come with the `run` workers.
  - target: {labelSelector: "app.kubernetes.io/name in (streamclust-page, streamclust-collect)"}
    patch: "{$patch: delete, kind: any, metadata: {name: any}}"
