// SPDX-License-Identifier: Apache-2.0
#include <set>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/base/json.h"
#include "keelson/rules/address.h"
#include "keelson/rules/names.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/given_empty.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/core/amounts.h"
#include "resources/core/core.h"
#include "resources/core/dual_stack.h"
#include "resources/core/pod/spec.h"
#include "resources/networking/networking.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::Node;

void ValidateTaints(const List<core::v1::Taint>& taints, const Field& field) {
  absl::flat_hash_set<std::string> seen;
  field.Each(taints, [&](const core::v1::Taint& taint, const Field& at) {
    (at / "key").Name(taint.key(), CheckQualifiedName);
    (at / "value").Name(taint.value(), CheckLabelValue);
    if ((at / "effect").Present(taint.effect())) {
      (at / "effect").OneOf(taint.effect(), {"NoSchedule", "PreferNoSchedule", "NoExecute"});
    }
    if (const std::string pair = Cat(taint.key(), ":", taint.effect()); !seen.insert(pair).second) {
      at.errors().Add({FieldError::Type::kDuplicate, at.path().ToString(),
                       Cat("Duplicate value: ", Quote(Abbreviate(pair)),
                           ": taints must be unique by key and effect pair")});
    }
  });
}

void ValidateTaintsAnnotation(const std::string& key, const std::string& text, const Field& field) {
  core::v1::NodeSpec holder;
  const absl::StatusOr<Value> list = ParseJson(text);
  const absl::Status read =
      list.ok() ? FromValue(Value::Map{{"taints", *list}}, holder) : list.status();
  if (!read.ok()) return field.Invalid(key, ToStd(read.message()));
  ValidateTaints(holder.taints(), field / key);
}

void ValidateAvoidedPods(const std::string& key, const std::string& text, const Field& field) {
  core::v1::AvoidPods avoided;
  const absl::StatusOr<Value> json = ParseJson(text);
  if (json.ok() && json->is_null()) return;
  const absl::Status read = json.ok() ? FromValue(*json, avoided) : json.status();
  // The capitals are Kubernetes' own.
  if (!read.ok()) return (field / "AvoidPods").Invalid(key, ToStd(read.message()));
  (field / key).Each(avoided.prefer_avoid_pods(), [](const auto& entry, const Field& item) {
    const Field signature = item / "PodSignature";
    if (!entry.pod_signature().has_pod_controller()) return signature.Required();
    if (entry.pod_signature().pod_controller().controller()) return;
    (signature / "PodController" / "Controller").Invalid(false, "must point to a controller");
  });
}

void ValidateNodeAnnotations(const StringMap& annotations, const Field& field) {
  for (const auto& [key, text] : annotations) {
    if (text.empty()) continue;
    if (key == "scheduler.alpha.kubernetes.io/taints") ValidateTaintsAnnotation(key, text, field);
    if (key == "scheduler.alpha.kubernetes.io/preferAvoidPods")
      ValidateAvoidedPods(key, text, field);
  }
}

void ValidatePodCidrs(const List<std::string>& cidrs, const Field& field) {
  int v4 = 0;
  int v6 = 0;
  field.Each(cidrs, [&](const std::string& cidr, const Field& at) {
    if (const auto network = rules::ValidateBlock(cidr, at)) ++(network->first().is_v6() ? v6 : v4);
  });
  ValidateOnePerFamily(cidrs.size(), v4, v6, field, "CIDR");
}

void ValidateNodeAmounts(const QuantityMap& amounts, const Field& field) {
  for (const auto& [name, amount] : amounts) {
    ValidateResourceAmount(name, amount, name.empty() ? field.Key(name) : field / name);
  }
}

// Only a node that was stored with dynamic kubelet configuration still has one. In the status it
// names one version of the config map, and in the spec none.
void ValidateConfigSource(const core::v1::NodeConfigSource& source, bool in_status,
                          const Field& parent) {
  if (!source.has_config_map())
    return parent.Invalid(source, "exactly one reference subfield must be non-nil");
  const core::v1::ConfigMapNodeConfigSource& map = source.config_map();
  const Field field = parent / "configMap";
  const auto pin = [&](const char* name, const std::string& value) {
    if (in_status) {
      (field / name).Present(value);
    } else if (!value.empty()) {
      (field / name).Forbidden(Cat(name, " must not be set in spec"));
    }
  };
  pin("uid", map.uid());
  pin("resourceVersion", map.resource_version());
  const auto named = [&](const char* name, const std::string& value, NameRule rule) {
    if ((field / name).Present(value)) (field / name).Name(value, rule);
  };
  named("namespace", map.namespace_(), CheckDnsLabel);
  named("name", map.name(), CheckDnsSubdomain);
  named("kubeletConfigKey", map.kubelet_config_key(), rules::CheckConfigKey);
}

void ValidateConfigSources(const core::v1::Node& node, const Field& root) {
  if (node.spec().has_config_source()) {
    ValidateConfigSource(node.spec().config_source(), false, root / "spec" / "configSource");
  }
  const core::v1::NodeConfigStatus& config = node.status().config();
  const auto check = [&](const char* name, bool set, const core::v1::NodeConfigSource& source) {
    if (set) ValidateConfigSource(source, true, root / "status" / "config" / name);
  };
  check("assigned", config.has_assigned(), config.assigned());
  check("active", config.has_active(), config.active());
  check("lastKnownGood", config.has_last_known_good(), config.last_known_good());
}

void ValidateNodeChange(const core::v1::Node& node, const core::v1::Node& old, const Field& root) {
  const Field spec = root / "spec";
  if (!old.spec().pod_cidrs().empty() && !Same(node.spec().pod_cidrs(), old.spec().pod_cidrs())) {
    (spec / "podCIDRs").Forbidden("node updates may not change podCIDR except from \"\" to valid");
  }
  if (!old.spec().provider_id().empty() && node.spec().provider_id() != old.spec().provider_id()) {
    (spec / "providerID")
        .Forbidden("node updates may not change providerID except from \"\" to valid");
  }
  if (node.spec().external_id() != old.spec().external_id()) {
    (spec / "externalID").Forbidden("may not be updated");
  }
  ValidateConfigSources(node, root);
  absl::flat_hash_set<std::string> seen;
  (root / "status" / "addresses")
      .Each(node.status().addresses(), [&](const auto& address, const Field& at) {
        at.Unique(Cat(address.type(), " ", Quote(address.address())), seen);
      });
}

// The part of ValidateNode that a write to the status must pass.
void ValidateNodeStatus(const core::v1::Node& node, const core::v1::Node* old, const Field& root) {
  ValidateNodeAnnotations(node.metadata().annotations(), root / "metadata" / "annotations");
  // Kubernetes reports the taints and the swap space under the metadata.
  ValidateTaints(node.spec().taints(), root / "metadata" / "taints");

  ValidateNodeAmounts(node.status().capacity(), root / "status" / "capacity");
  ValidateNodeAmounts(node.status().allocatable(), root / "status" / "allocatable");
  if (old != nullptr) ValidateNodeChange(node, *old, root);
}

void ValidateNode(const core::v1::Node& node, const core::v1::Node* old, const Field& root) {
  ValidateNodeStatus(node, old, root);
  ValidatePodCidrs(node.spec().pod_cidrs(), root / "spec" / "podCIDRs");
  const auto& swap = node.status().node_info().swap();
  if (swap.has_capacity() && swap.capacity() <= 0) {
    (root / "metadata" / "nodeSwapStatus" / "capacity")
        .Invalid(swap.capacity(), "must be greater than zero");
  }
}

// Drops what belonged to dynamic kubelet configuration, which Kubernetes no longer has.
void PrepareNode(Node& node, const Node* old) {
  if (old == nullptr || !old->spec().has_config_source())
    node.mutable_spec()->clear_config_source();
  if (old == nullptr || !old->status().has_config()) node.mutable_status()->clear_config();
  // One that was sent empty gets its default only now, so that the sender does not own it.
  if (node.status().allocatable().empty()) {
    *node.mutable_status()->mutable_allocatable() = node.status().capacity();
  }
}

void WarnOfNode(const Node& node, const Node* /*old*/, const rest::Call& call) {
  if (node.spec().has_config_source()) call.Warn("spec.configSource: the feature is removed");
  if (!node.spec().external_id().empty()) {
    call.Warn("spec.externalID: this field is deprecated, and is unused by Kubernetes");
  }
  for (int i = 0; i < node.spec().pod_cidrs_size(); ++i) {
    WarnOfOddBlock(call, FieldPath("spec.podCIDRs") / i, node.spec().pod_cidrs(i));
  }
}

Value NodeStatusCell(const Node& node) {
  std::string status = "Unknown";
  for (const auto& condition : node.status().conditions()) {
    if (condition.type() == "Ready") status = condition.status() == "True" ? "Ready" : "NotReady";
  }
  return node.spec().unschedulable() ? status + ",SchedulingDisabled" : status;
}

Value NodeRolesCell(const Node& node) {
  constexpr std::string_view kPrefix = "node-role.kubernetes.io/";
  std::set<std::string> roles;
  for (const auto& [key, value] : node.metadata().labels()) {
    if (key.starts_with(kPrefix)) roles.insert(key.substr(kPrefix.size()));
    if (key == "kubernetes.io/role") roles.insert(value);
  }
  roles.erase("");
  return OrNone(absl::StrJoin(roles, ","));
}

Value NodeAddressCell(const Node& node, std::string_view type) {
  for (const auto& address : node.status().addresses()) {
    if (address.type() == type) return address.address();
  }
  return "<none>";
}

Value ReportedCell(const std::string& text) { return text.empty() ? "<unknown>" : text; }

}  // namespace

ResourceDefinition DefineNodes() {
  ResourceDefinition nodes = Resource<Node>{
      .fields = {{"spec.unschedulable",
                  [](const Node& n) -> std::string {
                    return n.spec().unschedulable() ? "true" : "false";
                  }}},
      .style = ResourceStyle::kBuiltin,
      .stored_under = "minions",
      .write = {.prepare = PrepareNode, .validate = ValidateNode, .warn = WarnOfNode},
      .status = {.prepare = PrepareNode, .validate = ValidateNodeStatus},
      .table =
          {NameColumn(),
           {{"Status"}, NodeStatusCell},
           {{"Roles"}, NodeRolesCell},
           AgeColumn(),
           {{"Version"}, [](const Node& n) { return n.status().node_info().kubelet_version(); }},
           {Wide("Internal-IP"), [](const Node& n) { return NodeAddressCell(n, "InternalIP"); }},
           {Wide("External-IP"), [](const Node& n) { return NodeAddressCell(n, "ExternalIP"); }},
           {Wide("OS-Image"),
            [](const Node& n) { return ReportedCell(n.status().node_info().os_image()); }},
           {Wide("Kernel-Version"),
            [](const Node& n) { return ReportedCell(n.status().node_info().kernel_version()); }},
           {Wide("Container-Runtime"),
            [](const Node& n) {
              return ReportedCell(n.status().node_info().container_runtime_version());
            }}},
  };
  nodes.status->set_on_create = true;
  nodes.strategy.selectable_namespace = false;
  return nodes;
}

}  // namespace keelson::resources
