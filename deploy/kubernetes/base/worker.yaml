apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamclust
  labels: &labels {app.kubernetes.io/name: streamclust}
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would begin with STREAMCLUST_
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # Compiles for this node's processor before the worker joins the group and takes any work.
        - name: compile
          image: streamclust
          args: [cluster, /opt/streamclust/sample.jsonl, --query, Barsukbank]
          securityContext: &locked
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &scratch
            - {name: cache, mountPath: /var/cache/streamclust}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: worker
          image: streamclust
          args: [run]
          envFrom:
            - configMapRef: {name: streamclust}
            - secretRef: {name: streamclust}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          # Not /healthz: a worker waits for Kafka and Redis by itself, and a restart cures neither.
          livenessProbe:
            httpGet: {path: /livez, port: http}
            timeoutSeconds: 5
            periodSeconds: 30
            failureThreshold: 10
          # No limit on CPU: under a backlog, a child process analyses texts on a second core.
          resources:
            requests: {cpu: "1", memory: 1280Mi}
            limits: {memory: 4Gi}
          securityContext: *locked
          volumeMounts: *scratch
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streamclust
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: streamclust}
