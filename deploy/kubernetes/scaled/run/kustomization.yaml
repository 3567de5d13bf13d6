apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
nameSuffix: -run
replicas:
  - {name: streamclust, count: 4}
labels:
  - {pairs: {app.kubernetes.io/component: run}, includeSelectors: true}
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=streamclust}
    patch: |-
      - {op: replace, path: /spec/template/spec/containers/0/args, value: [run, --routed-topic, matches]}
