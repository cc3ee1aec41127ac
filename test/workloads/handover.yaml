# SPDX-License-Identifier: Apache-2.0
#
# Workloads whose templates hold what two programs might write differently.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, annotations: {note: kept}}
  spec:
    replicas: 3
    selector: &selector {matchLabels: {tier: front}}
    template:
      metadata:
        labels: {tier: front, z: "1", a: "2"}
        annotations: &annotations {text: "<a href='x'>é & 世界</a>\t\u2028", empty: ""}
      spec: &spec
        securityContext: {runAsUser: 0, sysctls: []}
        tolerations: [{operator: Exists, effect: NoSchedule}]
        volumes: [{name: scratch, emptyDir: {}}]
        containers:
        - name: app
          image: example.com/app:1
          env: [{name: EMPTY, value: ""}, {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
          ports: [{name: http, containerPort: 8080}]
          resources: {requests: {cpu: "0.1", memory: 1024Mi}, limits: {memory: 2e9}}
          readinessProbe: {httpGet: {port: http}}
          livenessProbe: {tcpSocket: {port: 8080}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db}
  spec:
    replicas: 3
    serviceName: db
    persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
    selector: {matchLabels: {tier: db}}
    template: {metadata: {labels: {tier: db}, annotations: *annotations}, spec: *spec}
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent}
  spec:
    selector: {matchLabels: {tier: agent}}
    template: {metadata: {labels: {tier: agent}, annotations: *annotations}, spec: *spec}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: sum}
  spec:
    completionMode: Indexed
    completions: 9
    parallelism: 1
    template: {spec: {restartPolicy: Never, containers: [{name: app, image: example.com/sum:1}]}}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web}
  spec: {maxUnavailable: 1, selector: *selector}
