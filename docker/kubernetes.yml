# Set `image` to where you pushed it, and edit the addresses and databases below. Then:
#   kubectl create secret generic datahub-freshness --from-file=datahub-token --from-file=shop-url
#   kubectl apply -f docker/kubernetes.yml
apiVersion: v1
kind: ConfigMap
metadata:
  name: datahub-freshness
data:
  freshness.yml: |
    name: freshness
    datahub:
      server: http://datahub-datahub-gms:8080
      token: ${DATAHUB_GMS_TOKEN}
    source:
      type: batched_mcl
      config:
        source:
          type: kafka
          config:
            connection:
              bootstrap: prerequisites-kafka:9092
              schema_registry_url: http://datahub-datahub-gms:8080/schema-registry/api/
    action:
      type: freshness
      config:
        monitoring:
          listen: 0.0.0.0:9464
        databases:
          # A file is read again for each connection, so a rotated secret needs no restart.
          - {platform: postgres, url_file: /run/secrets/freshness/shop-url, timezone: UTC}
    options:
      failed_events_dir: /var/lib/freshness/failed-events
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: datahub-freshness-state
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: datahub-freshness
  labels: &labels
    app.kubernetes.io/name: datahub-freshness
spec:
  # One pod at a time holds the volume. For more, point `history_url` at PostgreSQL and make
  # `state` an emptyDir. Replicas beyond the change log's partitions stand by.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Time to finish the current work. Events that are not finished are delivered again.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: freshness
          image: datahub-freshness-action
          env:
            - name: DATAHUB_GMS_TOKEN
              valueFrom:
                secretKeyRef: {name: datahub-freshness, key: datahub-token}
          ports:
            - {name: monitoring, containerPort: 9464}
          startupProbe:
            httpGet: {path: /livez, port: monitoring}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /livez, port: monitoring}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: monitoring}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/freshness, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/freshness, readOnly: true}
            - {name: state, mountPath: /var/lib/freshness}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: datahub-freshness}
        - name: secrets
          secret: {secretName: datahub-freshness, defaultMode: 288}  # 0440
        # The history and the dead letters.
        - name: state
          persistentVolumeClaim: {claimName: datahub-freshness-state}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
