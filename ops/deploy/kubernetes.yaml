# Two daemons: whichever takes the lease in Redis leads, and the other stands by. Set the image and the ConfigMaps, and
# create the Secret "bloomgate" as src-docs/operate/deploy.md shows.
apiVersion: v1
kind: ConfigMap
metadata:
  name: bloomgate
data:
  QUARKUS_DATASOURCE_JDBC_URL: jdbc:mysql://mysql:3306/blog
  QUARKUS_DATASOURCE_USERNAME: bloomgate
  QUARKUS_REDIS_HOSTS: redis://redis:6379
  BLOOMGATE_MONITORING_ADDRESS: 0.0.0.0:8481
  # The rest of the memory limit is for the JVM itself, and for a command run with kubectl exec.
  JAVA_OPTS: -XX:MaxRAMPercentage=60
---
# Filters and replicas change with no restart. Apply this file, wait until the pods have it (about a minute), and run:
#   kubectl get pods -l app.kubernetes.io/name=bloomgate -o name | xargs -I POD kubectl exec POD -- bloomgate reload
apiVersion: v1
kind: ConfigMap
metadata:
  name: bloomgate-filters
data:
  bloomgate.properties: |
    bloomgate.filters.posts.table=posts
    bloomgate.filters.posts.column=id
    bloomgate.filters.posts.mode=shadow
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bloomgate
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: bloomgate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bloomgate
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8481"
        prometheus.io/path: /q/metrics
    spec:
      automountServiceAccountToken: false
      # A Service named bloomgate would add BLOOMGATE_* variables, which look like settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: bloomgate
      containers:
        - name: bloomgate
          image: bloomgate:0.1.0
          args: [run, --config, /etc/bloomgate/bloomgate.properties]
          envFrom:
            - configMapRef:
                name: bloomgate
            - secretRef:
                name: bloomgate
          ports:
            - name: monitoring
              containerPort: 8481
          startupProbe:
            httpGet:
              path: /q/health/live
              port: monitoring
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /q/health/live
              port: monitoring
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /q/health/ready
              port: monitoring
            timeoutSeconds: 5
          # No CPU limit: a throttled daemon answers fences late.
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            # A file that is mounted with subPath would never be updated.
            - name: filters
              mountPath: /etc/bloomgate
              readOnly: true
      volumes:
        - name: filters
          configMap:
            name: bloomgate-filters
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bloomgate
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: bloomgate
