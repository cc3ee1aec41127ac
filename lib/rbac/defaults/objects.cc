// SPDX-License-Identifier: Apache-2.0
#include "rbac/defaults/objects.h"

#include <map>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/random.h"
#include "base/strings.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/envelope.h"
#include "rbac/defaults/role_table.h"
#include "rbac/kinds/aggregation.h"
#include "rbac/kinds/validation.h"

namespace keelson::rbac {
namespace {

using ObjectsByKind = std::map<std::string, std::vector<DefaultObject>>;

constexpr std::string_view kAggregationLabelPrefix = "rbac.authorization.k8s.io/aggregate-to-";

std::vector<std::string> Words(std::string_view text) {
  return absl::StrSplit(ToAbsl(text), ' ', absl::SkipEmpty());
}

ObjectMeta DefaultMetadata(std::string_view name, std::string_view namespace_name) {
  ObjectMeta metadata;
  metadata.set_name(std::string(name));
  if (!namespace_name.empty()) metadata.set_namespace_(std::string(namespace_name));
  (*metadata.mutable_labels())[kBootstrapLabel] = "rbac-defaults";
  (*metadata.mutable_annotations())["rbac.authorization.kubernetes.io/autoupdate"] = "true";
  return metadata;
}

template <typename Role>
Role MakeRole(const DefaultRole& row) {
  Role role;
  *role.mutable_metadata() = DefaultMetadata(row.name, row.namespace_name);
  for (const Grant& grant : row.grants) {
    v1::PolicyRule& rule = *role.add_rules();
    for (const std::string& verb : Words(grant.verbs)) rule.add_verbs(verb);
    for (const std::string& group : Words(grant.groups)) {
      rule.add_api_groups(group == "core" ? "" : group);
    }
    auto& targets =
        grant.groups.empty() ? *rule.mutable_non_resource_urls() : *rule.mutable_resources();
    for (std::string& target : Words(grant.resources)) targets.Add(std::move(target));
    for (const std::string& name : Words(grant.names)) rule.add_resource_names(name);
  }
  return role;
}

v1::ClusterRole MakeClusterRole(const DefaultRole& row) {
  auto role = MakeRole<v1::ClusterRole>(row);
  if (!row.part_of.empty()) {
    (*role.mutable_metadata()->mutable_labels())[Cat(kAggregationLabelPrefix, row.part_of)] =
        "true";
  }
  if (row.aggregates) {
    auto& selector = *role.mutable_aggregation_rule()->add_cluster_role_selectors();
    (*selector.mutable_match_labels())[Cat(kAggregationLabelPrefix, row.name)] = "true";
  }
  return role;
}

template <typename Binding>
Binding MakeBinding(const DefaultRole& row) {
  Binding binding;
  *binding.mutable_metadata() =
      DefaultMetadata(row.binding_name.empty() ? row.name : row.binding_name, row.namespace_name);
  binding.mutable_role_ref()->set_api_group(std::string(kRbacGroup));
  binding.mutable_role_ref()->set_kind(row.namespace_name.empty() ? "ClusterRole" : "Role");
  binding.mutable_role_ref()->set_name(std::string(row.name));
  for (const std::string& word : Words(row.subjects)) {
    if (word == "nobody") continue;
    v1::Subject& subject = *binding.add_subjects();
    subject.set_name(word.substr(word.find('=') + 1));
    if (word.starts_with("account=")) {
      subject.set_kind("ServiceAccount");
      subject.set_namespace_("kube-system");
    } else {
      subject.set_kind(word.starts_with("user=") ? "User" : "Group");
      subject.set_api_group(std::string(kRbacGroup));
    }
  }
  return binding;
}

void AddObjectsOf(const DefaultRole& row, ObjectsByKind& all) {
  const auto add = [&all](Object object) {
    std::vector<DefaultObject>& of_kind = all[object.gvk().kind];
    of_kind.push_back({.object = std::move(object)});
  };
  const bool local = !row.namespace_name.empty();
  add(local ? Object(MakeRole<v1::Role>(row)) : Object(MakeClusterRole(row)));
  if (row.subjects.empty()) return;
  add(local ? Object(MakeBinding<v1::RoleBinding>(row))
            : Object(MakeBinding<v1::ClusterRoleBinding>(row)));
}

void FillAggregatingRoles(std::vector<DefaultObject>& defaults) {
  std::vector<const v1::ClusterRole*> roles;
  roles.reserve(defaults.size());
  for (const DefaultObject& each : defaults) roles.push_back(&each.object.As<v1::ClusterRole>());
  for (auto& [index, rules] : OutdatedAggregates(roles)) {
    defaults[index].object.As<v1::ClusterRole>().mutable_rules()->Swap(&rules);
  }
}

// The message of an object's protobuf encoding. No default one fails to encode.
std::string MessageBytes(const Object& object) {
  const std::string bytes = *Encode(object, Format::kProtobuf);
  return std::string(OpenEnvelope(bytes)->message);
}

// Metadata is the first field of every kind, so this is how any object's encoding begins.
std::string MetadataBytes(ObjectMeta metadata) {
  meta::v1::PartialObjectMetadata holder;
  *holder.mutable_metadata() = std::move(metadata);
  return MessageBytes(std::move(holder));
}

ObjectsByKind BuildDefaultObjects() {
  ObjectsByKind all;
  for (const DefaultRole& row : UserRoles()) AddObjectsOf(row, all);
  for (const DefaultRole& row : ComponentRoles()) AddObjectsOf(row, all);
  for (const DefaultRole& row : ControllerRoles()) {
    AddObjectsOf({Cat("system:controller:", row.name), row.grants, Cat("account=", row.name)}, all);
  }
  FillAggregatingRoles(all["ClusterRole"]);
  for (auto& [kind, objects] : all) {
    for (DefaultObject& each : objects) {
      const ObjectMeta& metadata = each.object.metadata();
      each.key = ObjectKey{metadata.namespace_(), metadata.name()}.ToString();
      each.content = MessageBytes(each.object).substr(MetadataBytes(metadata).size());
    }
  }
  return all;
}

}  // namespace

std::string DefaultObject::Pack(absl::Time now) const {
  ObjectMeta metadata = object.metadata();
  metadata.set_uid(RandomUid());
  *metadata.mutable_creation_timestamp() = MakeTime(now);
  return SealEnvelope(object.gvk(), MetadataBytes(std::move(metadata)) + content);
}

const std::vector<DefaultObject>& DefaultObjects(const Kind& kind) {
  static const auto* const kAll = new ObjectsByKind(BuildDefaultObjects());
  return kAll->at(kind.gvk.kind);
}

}  // namespace keelson::rbac
