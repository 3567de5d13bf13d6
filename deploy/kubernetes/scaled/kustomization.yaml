# Routers match the queries, and workers share the subscriptions.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [route, run]
