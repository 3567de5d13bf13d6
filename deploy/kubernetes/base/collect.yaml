# Reads the live sources. It opens no port: the workers' metrics say how each source fares.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamclust-collect
  labels: &labels {app.kubernetes.io/name: streamclust-collect}
spec:
  replicas: 1
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would begin with STREAMCLUST_
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: collect
          image: streamclust
          args: [collect]
          envFrom:
            - configMapRef: {name: streamclust}
            - secretRef: {name: streamclust}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/streamclust}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
