// SPDX-License-Identifier: Apache-2.0
#include "keelson/testing/least_role.h"

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"

namespace keelson::testing {
namespace {

constexpr char kRbacGroup[] = "rbac.authorization.k8s.io";

using Words = std::set<std::string>;

// What one role must allow: the verbs by group and resource, and by path.
struct Needs {
  std::map<std::pair<std::string, std::string>, Words> resources;
  std::map<std::string, Words> paths;
};

bool IsOpenToAll(const Access& access) {
  if (access.is_resource()) {
    return access.verb == "create" && access.resource.group.ends_with(".k8s.io") &&
           access.resource.resource.starts_with("selfsubject");
  }
  const std::string path = Cat(access.path, "/");
  for (const char* tree : {"/api/", "/apis/", "/openapi/"}) {
    if (path.starts_with(tree)) return true;
  }
  return Words{"/version", "/version/", "/healthz", "/livez", "/readyz"}.contains(access.path);
}

bool IsLease(const Access& access) {
  return access.resource.group_resource() == GroupResource{"coordination.k8s.io", "leases"};
}

bool IsVersionedMergePatch(const RecordedRequest& request) {
  const Value patch = ParseJson(request.body).value_or(Value());
  return patch.Find("kind") == nullptr && patch["metadata"].Find("resourceVersion") != nullptr;
}

void AddNeeds(const RecordedRequest& request, Needs& needs) {
  const Access& access = request.access;
  const std::string& plural = access.resource.resource;
  const auto on_object = [&](const char* verb) {
    needs.resources[{access.resource.group, plural}].insert(verb);
  };
  const std::string whole =
      access.subresource.empty() ? plural : Cat(plural, "/", access.subresource);
  needs.resources[{access.resource.group, whole}].insert(access.verb);

  const bool may_create = access.verb == "patch" || access.verb == "update";
  if (may_create && request.status == 201) on_object("create");
  if (access.verb == "patch" && IsVersionedMergePatch(request)) on_object("get");
  if (request.IsStreamingList()) on_object("list");
  if (access.verb == "create" && whole == "events") on_object("patch");
  if (IsLease(access) && (access.verb == "create" || access.verb == "update")) {
    for (const char* verb : {"create", "get", "update"}) on_object(verb);
  }
}

// By namespace; the empty one is the cluster.
std::map<std::string, Needs> NeedsOf(std::span<const RecordedRequest> requests) {
  Words watched;
  for (const RecordedRequest& request : requests) {
    if (request.access.verb == "watch") watched.insert(request.access.namespace_);
  }
  std::map<std::string, Needs> scopes;
  for (const RecordedRequest& request : requests) {
    const Access& access = request.access;
    if (IsOpenToAll(access)) continue;
    if (!access.is_resource()) {
      scopes[""].paths[access.path].insert(access.verb);
      continue;
    }
    const bool confined =
        !watched.contains("") || watched.contains(access.namespace_) || IsLease(access);
    AddNeeds(request, scopes[confined ? access.namespace_ : ""]);
  }
  return scopes;
}

Value::Array ListOf(const Words& words) { return {words.begin(), words.end()}; }

// Resources of one group that need the same verbs share a rule.
Value::Array RulesFor(const Needs& needs) {
  std::map<std::pair<std::string, Words>, Words> alike;
  for (const auto& [resource, verbs] : needs.resources)
    alike[{resource.first, verbs}].insert(resource.second);
  Value::Array rules;
  for (const auto& [shared, resources] : alike) {
    rules.emplace_back(Value::Map{{"apiGroups", ListOf({shared.first})},
                                  {"resources", ListOf(resources)},
                                  {"verbs", ListOf(shared.second)}});
  }
  for (const auto& [path, verbs] : needs.paths) {
    rules.emplace_back(Value::Map{{"nonResourceURLs", ListOf({path})}, {"verbs", ListOf(verbs)}});
  }
  return rules;
}

Value RbacObject(const std::string& kind, const std::string& name, const std::string& scope) {
  Value object = Value::Map{{"apiVersion", Cat(kRbacGroup, "/v1")}, {"kind", kind}};
  object.Ensure("metadata").Ensure("name") = name;
  if (!scope.empty()) object.Ensure("metadata").Ensure("namespace") = scope;
  return object;
}

}  // namespace

std::string LeastRole(const RoleOptions& options, std::span<const RecordedRequest> requests) {
  std::string yaml;
  for (const auto& [scope, needs] : NeedsOf(requests)) {
    const std::string kind = scope.empty() ? "ClusterRole" : "Role";
    Value role = RbacObject(kind, options.name, scope);
    role.Ensure("rules") = RulesFor(needs);
    Append(yaml, "---\n", ToYaml(role));
    if (!options.account) continue;
    Value binding = RbacObject(Cat(kind, "Binding"), options.name, scope);
    binding.Ensure("roleRef") =
        Value::Map{{"apiGroup", kRbacGroup}, {"kind", kind}, {"name", options.name}};
    binding.Ensure("subjects")
        .mutable_array()
        .emplace_back(Value::Map{{"kind", "ServiceAccount"},
                                 {"name", options.account->name},
                                 {"namespace", options.account->namespace_}});
    Append(yaml, "---\n", ToYaml(binding));
  }
  return yaml;
}

}  // namespace keelson::testing
