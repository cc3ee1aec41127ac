// SPDX-License-Identifier: Apache-2.0
#include <span>
#include <vector>

#include "absl/strings/str_split.h"
#include "api/rbac/rbac.h"
#include "keelson/base/status_macros.h"
#include "resources/rbac/rbac.h"

namespace keelson::resources {
namespace {

// Each part but the group is a list of words. With no resources, it grants `urls`.
struct Grant {
  const char* verbs;
  const char* group;
  const char* resources;
  const char* urls = "";
};

constexpr const char* kRead = "get list watch";
constexpr const char* kWrite = "create delete deletecollection patch update";

constexpr Grant kView[] = {
    {kRead, "",
     "bindings configmaps endpoints events limitranges namespaces namespaces/status "
     "persistentvolumeclaims persistentvolumeclaims/status pods pods/log pods/status "
     "replicationcontrollers replicationcontrollers/scale replicationcontrollers/status "
     "resourcequotas resourcequotas/status serviceaccounts services services/status"},
    {kRead, "apps",
     "controllerrevisions daemonsets daemonsets/status deployments deployments/scale "
     "deployments/status replicasets replicasets/scale replicasets/status statefulsets "
     "statefulsets/scale statefulsets/status"},
    {kRead, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"},
    {kRead, "batch", "cronjobs cronjobs/status jobs jobs/status"},
    {kRead, "discovery.k8s.io", "endpointslices"},
    {kRead, "networking.k8s.io", "ingresses ingresses/status networkpolicies"},
    {kRead, "policy", "poddisruptionbudgets poddisruptionbudgets/status"},
    {kRead, "resource.k8s.io", "resourceclaims resourceclaims/status resourceclaimtemplates"},
};
constexpr Grant kEdit[] = {
    {kRead, "", "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy"},
    {kWrite, "",
     "configmaps events persistentvolumeclaims pods pods/attach pods/exec pods/portforward "
     "pods/proxy replicationcontrollers replicationcontrollers/scale secrets serviceaccounts "
     "services services/proxy"},
    {"create", "", "pods/eviction serviceaccounts/token"},
    {"impersonate", "", "serviceaccounts"},
    {kWrite, "apps",
     "daemonsets deployments deployments/scale replicasets replicasets/scale statefulsets "
     "statefulsets/scale"},
    {kWrite, "autoscaling", "horizontalpodautoscalers"},
    {kWrite, "batch", "cronjobs jobs"},
    {kRead, "coordination.k8s.io", "leases"},
    {kWrite, "coordination.k8s.io", "leases"},
    {kWrite, "networking.k8s.io", "ingresses networkpolicies"},
    {kWrite, "policy", "poddisruptionbudgets"},
    {kWrite, "resource.k8s.io", "resourceclaims resourceclaimtemplates"},
};
constexpr Grant kAdmin[] = {
    {"create", "authorization.k8s.io", "localsubjectaccessreviews"},
    {kRead, "rbac.authorization.k8s.io", "rolebindings roles"},
    {kWrite, "rbac.authorization.k8s.io", "rolebindings roles"},
};
constexpr Grant kEverything[] = {{"*", "*", "*"}, {"*", "", "", "*"}};
constexpr Grant kSelfReviews[] = {
    {"create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"},
    {"create", "authentication.k8s.io", "selfsubjectreviews"},
};
constexpr Grant kDelegation[] = {
    {"create", "authentication.k8s.io", "tokenreviews"},
    {"create", "authorization.k8s.io", "subjectaccessreviews"},
};
constexpr Grant kDiscovery[] = {{"get", "", "", "/api /api/* /apis /apis/* /openapi /openapi/*"}};
constexpr Grant kPublic[] = {{"get", "", "", "/healthz /livez /readyz /version /version/"}};

struct DefaultRole {
  const char* name;
  std::vector<std::span<const Grant>> grants;
  // A binding of the same name gives it to these groups.
  std::vector<std::string_view> groups;
};

std::vector<DefaultRole> DefaultRoles() {
  return {
      {"cluster-admin", {kEverything}, {kMastersGroup}},
      {"admin", {kView, kEdit, kAdmin}},
      {"edit", {kView, kEdit}},
      {"view", {kView}},
      {"system:auth-delegator", {kDelegation}},
      {"system:basic-user", {kSelfReviews}, {kAuthenticatedGroup}},
      {"system:discovery", {kDiscovery, kPublic}, {kAuthenticatedGroup}},
      {"system:public-info-viewer", {kPublic}, {kAuthenticatedGroup, kUnauthenticatedGroup}},
  };
}

void AddWords(const char* words, rules::List<std::string>& list) {
  for (const absl::string_view word : absl::StrSplit(words, ' ', absl::SkipEmpty())) {
    list.Add(std::string(word));
  }
}

rbac::v1::ClusterRole MakeRole(const DefaultRole& spec) {
  rbac::v1::ClusterRole role;
  role.mutable_metadata()->set_name(spec.name);
  for (const std::span<const Grant> grants : spec.grants) {
    for (const Grant& grant : grants) {
      rbac::v1::PolicyRule& rule = *role.add_rules();
      AddWords(grant.verbs, *rule.mutable_verbs());
      AddWords(grant.resources, *rule.mutable_resources());
      AddWords(grant.urls, *rule.mutable_non_resource_urls());
      if (!rule.resources().empty()) rule.add_api_groups(grant.group);
    }
  }
  return role;
}

rbac::v1::ClusterRoleBinding MakeBinding(const DefaultRole& spec) {
  rbac::v1::ClusterRoleBinding binding;
  binding.mutable_metadata()->set_name(spec.name);
  binding.mutable_role_ref()->set_api_group(std::string(rules::kRbacGroup));
  binding.mutable_role_ref()->set_kind("ClusterRole");
  binding.mutable_role_ref()->set_name(spec.name);
  for (const std::string_view group : spec.groups) {
    rbac::v1::Subject& subject = *binding.add_subjects();
    subject.set_api_group(std::string(rules::kRbacGroup));
    subject.set_kind("Group");
    subject.set_name(std::string(group));
  }
  return binding;
}

}  // namespace

void AddDefaultRoles(Catalog& catalog) {
  catalog.assembly().startup.push_back(
      {"default roles",
       [roles = catalog.Find<rbac::v1::ClusterRole>(),
        bindings = catalog.Find<rbac::v1::ClusterRoleBinding>()](const Context& ctx, const auto&) {
         for (const DefaultRole& spec : DefaultRoles()) {
           KEELSON_RETURN_IF_ERROR(CreateIfAbsent(ctx, *roles, MakeRole(spec)));
           if (spec.groups.empty()) continue;
           KEELSON_RETURN_IF_ERROR(CreateIfAbsent(ctx, *bindings, MakeBinding(spec)));
         }
         return absl::OkStatus();
       },
       /*can_wait_for_room=*/true});
}

}  // namespace keelson::resources
