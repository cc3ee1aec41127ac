# SPDX-License-Identifier: Apache-2.0
#
# What a cluster needs to hand fleet.example.com to keelson-fleet-apiserver --aggregated. Run that as
# the service account `apiserver`, in pods labelled `app: fleet-apiserver`, with a certificate for
# apiserver.fleet.svc, and give its authority as the APIService's caBundle.
apiVersion: v1
kind: Namespace
metadata: {name: fleet}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: fleet, name: apiserver}
---
apiVersion: v1
kind: Service
metadata: {namespace: fleet, name: apiserver}
spec:
  selector: {app: fleet-apiserver}
  ports: [{port: 443, targetPort: 8443}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fleet-apiserver}
rules:
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fleet-apiserver}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleet-apiserver}
subjects: [{kind: ServiceAccount, namespace: fleet, name: apiserver}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: kube-system, name: fleet-apiserver}
roleRef:
  {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: ServiceAccount, namespace: fleet, name: apiserver}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.fleet.example.com}
spec:
  group: fleet.example.com
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 100
  service: {namespace: fleet, name: apiserver}
