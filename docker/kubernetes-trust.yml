# Set `image` and the addresses as in kubernetes.yml. Then, with the token of a user of its own:
#   kubectl create secret generic datahub-trust --from-file=datahub-token
#   kubectl apply -f docker/kubernetes-trust.yml
#   kubectl port-forward deployment/datahub-trust 8765     # the leaderboard
apiVersion: v1
kind: ConfigMap
metadata:
  name: datahub-trust
data:
  trust.yml: |
    name: trust
    datahub:
      server: http://datahub-datahub-gms:8080
      token: ${DATAHUB_GMS_TOKEN:-}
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
      type: trust
      config:
        history_url: sqlite:////var/lib/freshness/trust.history.db
        monitoring:
          listen: 0.0.0.0:9464
    options:
      failed_events_dir: /var/lib/freshness/failed-events
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: datahub-trust-history
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: datahub-trust
  labels: &labels
    app.kubernetes.io/name: datahub-trust
spec:
  # One pod at a time holds the SQLite file. For more, point `history_url` at PostgreSQL.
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
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: trust
          image: &image datahub-freshness-action
          args: [datahub-actions, actions, -c, /etc/freshness/trust.yml]
          env:
            - name: DATAHUB_GMS_TOKEN
              valueFrom:
                secretKeyRef: {name: datahub-trust, key: datahub-token}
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
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 1Gi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: config, mountPath: /etc/freshness, readOnly: true}
            - {name: history, mountPath: /var/lib/freshness}
            - {name: tmp, mountPath: /tmp}
        # On the pod's loopback, it needs no sign-in.
        - name: leaderboard
          image: *image
          args: [datahub-freshness, trust, serve, -c, /etc/freshness/trust.yml]
          resources:
            requests: {cpu: 10m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - name: config
          configMap: {name: datahub-trust}
        - name: history
          persistentVolumeClaim: {claimName: datahub-trust-history}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
