# Any worker can serve the page and the API, since it reads them from Redis.
apiVersion: v1
kind: Service
metadata:
  name: streamclust
spec:
  ports:
    - {name: http, port: 80, targetPort: http}
