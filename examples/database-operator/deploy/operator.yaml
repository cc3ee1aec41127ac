# SPDX-License-Identifier: Apache-2.0
apiVersion: v1
kind: Namespace
metadata:
  name: databases
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: databases}
---
apiVersion: v1
kind: Service
metadata: {name: webhooks, namespace: databases}
spec:
  selector: {app: operator}
  ports: [{port: 9443}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: databases}
spec:
  replicas: 2
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      serviceAccountName: operator
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: operator
        image: example.com/database-operator
        livenessProbe: {httpGet: {path: /healthz, port: 8080}}
        readinessProbe: {httpGet: {path: /readyz, port: 8080}}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts: [{name: certificates, mountPath: /certificates, readOnly: true}]
      volumes: [{name: certificates, secret: {secretName: webhooks}}]
