# Two launchers that share their watches' partitions. Create what they need first:
#
#   kubectl create configmap kafka-adapter --from-file=FOLDER   (launcher.yaml and its maps)
#   kubectl create secret generic kafka-adapter --from-literal=KAFKA_ADAPTER_TOKEN="$(openssl rand -hex 32)"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kafka-adapter
spec:
  replicas: 2
  selector:
    matchLabels: {app: kafka-adapter}
  template:
    metadata:
      labels: {app: kafka-adapter}
    spec:
      terminationGracePeriodSeconds: 35 # more than shutdown_timeout
      containers:
        - name: launcher
          image: kafka-adapter:1 # built from Containerfile; give each build a new tag, so that a rollback can name the old one
          envFrom:
            - secretRef: {name: kafka-adapter}
          ports:
            - {name: control, containerPort: 5015}
          livenessProbe:
            httpGet: {path: /healthz, port: control}
          readinessProbe:
            httpGet: {path: /readyz, port: control}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /etc/kafka-adapter, readOnly: true}
            - {name: tmp, mountPath: /tmp} # large results wait here for their commit
      volumes:
        - name: config
          configMap: {name: kafka-adapter}
        - name: tmp
          emptyDir: {}
---
# It has no address of its own, since each launcher shows only itself.
apiVersion: v1
kind: Service
metadata:
  name: kafka-adapter
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a launcher in an outage must still be scraped
  selector: {app: kafka-adapter}
  ports:
    - {name: control, port: 5015}
