# Reading needs only Redis, so the page and the API have pods of their own, which outlast an outage of Kafka.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamclust-page
  labels: &labels {app.kubernetes.io/name: streamclust-page}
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
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: page
          image: streamclust
          args: [serve]
          envFrom:
            - configMapRef: {name: streamclust}
            - secretRef: {name: streamclust}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /livez, port: http}
            timeoutSeconds: 5
            periodSeconds: 30
            failureThreshold: 10
          resources:
            requests: {cpu: 250m, memory: 512Mi}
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
---
apiVersion: v1
kind: Service
metadata:
  name: streamclust
  labels: &labels {app.kubernetes.io/name: streamclust-page}
spec:
  selector: *labels
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streamclust-page
  labels: &labels {app.kubernetes.io/name: streamclust-page}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: *labels
