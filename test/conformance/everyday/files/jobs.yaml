# SPDX-License-Identifier: Apache-2.0
# No scheduler takes these pods, so that the checks decide how they end.
apiVersion: v1
kind: List
items:
- apiVersion: batch/v1
  kind: Job
  metadata: {name: sum}
  spec:
    completions: 3
    parallelism: 2
    completionMode: Indexed
    template: &pod
      spec:
        restartPolicy: Never
        schedulerName: none
        containers: [{name: c, image: "example.com/c:1"}]
- apiVersion: batch/v1
  kind: Job
  metadata: {name: bad}
  spec: {backoffLimit: 0, template: *pod}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: brief}
  spec: {ttlSecondsAfterFinished: 0, template: *pod}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: tick}
  spec: {schedule: "* * * * *", jobTemplate: {spec: {template: *pod}}}
