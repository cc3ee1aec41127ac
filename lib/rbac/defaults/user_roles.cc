// SPDX-License-Identifier: Apache-2.0
#include "rbac/defaults/role_table.h"

namespace keelson::rbac {

std::vector<DefaultRole> UserRoles() {
  return {
      {.name = "admin", .aggregates = true},
      {"cluster-admin", {{"*", "*", "*"}, {"*", "", "*"}}, "group=system:masters"},
      {.name = "edit", .aggregates = true, .part_of = "admin"},
      {.name = "system:aggregate-to-admin",
       .grants = {{"create", "authorization.k8s.io", "localsubjectaccessreviews"},
                  {kReadWrite, "rbac.authorization.k8s.io", "rolebindings roles"}},
       .part_of = "admin"},
      {.name = "system:aggregate-to-edit",
       .grants = {{kRead, "core",
                   "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy"},
                  {"impersonate", "core", "serviceaccounts"},
                  {kWrite, "core", "pods pods/attach pods/exec pods/portforward pods/proxy"},
                  {"create", "core", "pods/eviction"},
                  {kWrite, "core",
                   "configmaps events persistentvolumeclaims replicationcontrollers "
                   "replicationcontrollers/scale secrets serviceaccounts services services/proxy"},
                  {"create", "core", "serviceaccounts/token"},
                  {kWrite, "apps",
                   "daemonsets deployments deployments/rollback deployments/scale replicasets "
                   "replicasets/scale statefulsets statefulsets/scale"},
                  {kWrite, "autoscaling", "horizontalpodautoscalers"},
                  {kWrite, "batch", "cronjobs jobs"},
                  {kWrite, "extensions",
                   "daemonsets deployments deployments/rollback deployments/scale ingresses "
                   "networkpolicies replicasets replicasets/scale replicationcontrollers/scale"},
                  {kWrite, "policy", "poddisruptionbudgets"},
                  {kWrite, "networking.k8s.io", "ingresses networkpolicies"},
                  {kReadWrite, "coordination.k8s.io", "leases"},
                  {kWrite, "resource.k8s.io", "resourceclaims resourceclaimtemplates"}},
       .part_of = "edit"},
      {.name = "system:aggregate-to-view",
       .grants = {{kRead, "core",
                   "configmaps endpoints persistentvolumeclaims persistentvolumeclaims/status pods "
                   "replicationcontrollers replicationcontrollers/scale serviceaccounts services "
                   "services/status"},
                  {kRead, "core",
                   "bindings events limitranges namespaces/status pods/log pods/status "
                   "replicationcontrollers/status resourcequotas resourcequotas/status"},
                  {kRead, "core", "namespaces"},
                  {kRead, "discovery.k8s.io", "endpointslices"},
                  {kRead, "apps",
                   "controllerrevisions daemonsets daemonsets/status deployments deployments/scale "
                   "deployments/status replicasets replicasets/scale replicasets/status "
                   "statefulsets statefulsets/scale statefulsets/status"},
                  {kRead, "autoscaling",
                   "horizontalpodautoscalers horizontalpodautoscalers/status"},
                  {kRead, "batch", "cronjobs cronjobs/status jobs jobs/status"},
                  {kRead, "extensions",
                   "daemonsets daemonsets/status deployments deployments/scale deployments/status "
                   "ingresses ingresses/status networkpolicies replicasets replicasets/scale "
                   "replicasets/status replicationcontrollers/scale"},
                  {kRead, "policy", "poddisruptionbudgets poddisruptionbudgets/status"},
                  {kRead, "networking.k8s.io", "ingresses ingresses/status networkpolicies"},
                  {kRead, "resource.k8s.io",
                   "resourceclaims resourceclaims/status resourceclaimtemplates"}},
       .part_of = "view"},
      {"system:auth-delegator",
       {{"create", "authentication.k8s.io", "tokenreviews"},
        {"create", "authorization.k8s.io", "subjectaccessreviews"}}},
      {"system:basic-user",
       {{"create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"},
        {"create", "authentication.k8s.io", "selfsubjectreviews"}},
       "group=system:authenticated"},
      {"system:discovery",
       {{"get", "",
         "/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version "
         "/version/"}},
       "group=system:authenticated"},
      {"system:monitoring",
       {{"get", "", "/healthz /healthz/* /livez /livez/* /metrics /metrics/slis /readyz /readyz/*"},
        {"get", "core", "nodes/metrics"}},
       "group=system:monitoring"},
      {"system:public-info-viewer",
       {{"get", "", "/healthz /livez /readyz /version /version/"}},
       "group=system:authenticated group=system:unauthenticated"},
      {"system:service-account-issuer-discovery",
       {{"get", "",
         "/.well-known/openid-configuration /.well-known/openid-configuration/ /openid/v1/jwks "
         "/openid/v1/jwks/"}},
       "group=system:serviceaccounts"},
      {.name = "view", .aggregates = true, .part_of = "edit"},
  };
}

}  // namespace keelson::rbac
