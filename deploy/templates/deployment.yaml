apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${release.name}
spec:
  replicas: ${values.replicas}
  selector:
    matchLabels:
      app.kubernetes.io/instance: ${release.name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hull-controller
        app.kubernetes.io/instance: ${release.name}
      # The key is read at the start. Kept here, a new one makes new pods.
      annotations:
        $if: ${values.verifyKey}
        $then:
          hull.dev/verify-key: ${values.verifyKey}
    spec:
      serviceAccountName: ${release.name}
      # A run that is under way records its interruption first.
      terminationGracePeriodSeconds: 45
      # The pod's pause process then reaps the helpers that a killed git leaves behind. As process 1, hull would not.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: ${values.image | required "set image to the one that you built with make image"}
          args:
            - controller
            - run
            - --leader-elect
            - --interval=${values.interval}
            - --watch-namespace=${values.watchNamespace}
            - --default-service-account=${values.defaultServiceAccount}
            - --follow-packages=${values.followPackages}
            - --selector=${values.selector}
            - --allow-source=${values.allowSources | join ","}
            - --source-interval=${values.sourceInterval}
            - $if: ${values.verifyKey}
              $then: --verify-key=/etc/hull/cosign.pub
            - $each: ${values.extraArgs}
              $yield: ${$item}
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          resources: ${values.resources}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /tmp}
            - $if: ${values.verifyKey}
              $then: {name: key, mountPath: /etc/hull, readOnly: true}
            - $if: ${values.packages}
              $then: {name: packages, mountPath: /var/lib/hull/packages, readOnly: true}
      volumes:
        - {name: cache, emptyDir: {}}
        - $if: ${values.verifyKey}
          $then:
            name: key
            downwardAPI:
              items:
                - {path: cosign.pub, fieldRef: {fieldPath: "metadata.annotations['hull.dev/verify-key']"}}
        - $if: ${values.packages}
          $then: ${values.packages | merge (dict "name" "packages")}
