apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${release.name}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: ${release.name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hull-watch
        app.kubernetes.io/instance: ${release.name}
    spec:
      serviceAccountName: ${release.name}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watch
          image: ${values.image | required "set image to the one that you built with make image"}
          args:
            - watch
            - --listen=:8080
            - --everything=${values.everything}
            - $if: ${values.namespace}
              $then: --namespace=${values.namespace}
              $else: --all-namespaces
            - $if: ${values.accept}
              $then: --policy=/etc/hull/policy.yaml
          env:
            - name: HULL_WATCH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: ${values.secret}
                  key: token
            - name: HULL_NOTIFY
              valueFrom:
                secretKeyRef:
                  name: ${values.secret}
                  key: notify
                  optional: true
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources: ${values.resources}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: policy, mountPath: /etc/hull, readOnly: true}
      volumes:
        - name: policy
          configMap:
            name: ${release.name}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${release.name}
data:
  policy.yaml: ${dict "accept" values.accept | toYaml}
---
apiVersion: v1
kind: Service
metadata:
  name: ${release.name}
spec:
  selector:
    app.kubernetes.io/instance: ${release.name}
  ports:
    - {name: http, port: 8080}
