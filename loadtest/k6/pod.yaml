# k6 inside the cluster, where its requests go through the edges' Service. See scripts/check-cluster.
apiVersion: v1
kind: Pod
metadata: {name: k6}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 12345
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: k6
      image: grafana/k6:1.2.3
      args: [run, --quiet, --no-color, --no-usage-report, /suite/rollout.js]
      envFrom: [{secretRef: {name: k6}}]
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts: [{name: suite, mountPath: /suite}, {name: lib, mountPath: /suite/lib}]
  volumes:
    - {name: suite, configMap: {name: k6}}
    - {name: lib, configMap: {name: k6-lib}}
