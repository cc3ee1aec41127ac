# SPDX-License-Identifier: Apache-2.0
#
# Has cert-manager keep the Secret `webhooks`, and put its authority in the CRD and in the webhooks'
# configurations.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self-signed, namespace: databases}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: webhooks, namespace: databases}
spec:
  secretName: webhooks
  dnsNames: [webhooks.databases.svc]
  issuerRef: {name: self-signed}
