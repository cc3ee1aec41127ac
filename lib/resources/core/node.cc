// SPDX-License-Identifier: Apache-2.0
#include "api/core/node.h"

#include <set>

#include "absl/strings/str_join.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/core/core.h"
#include "resources/networking/networking.h"

namespace keelson::resources {
namespace {

using core::v1::Node;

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

absl::Status AddNodes(Catalog& catalog) {
  ResourceDefinition nodes = Resource<Node>{
      .fields = {{"spec.unschedulable",
                  [](const Node& n) -> std::string {
                    return n.spec().unschedulable() ? "true" : "false";
                  }}},
      .style = ResourceStyle::kBuiltin,
      .stored_under = "minions",
      .write = {.prepare = PrepareNode, .validate = rules::ValidateNode, .warn = WarnOfNode},
      .status = {.prepare = PrepareNode, .validate = rules::ValidateNodeStatus},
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
  return catalog.Add(std::move(nodes));
}

}  // namespace keelson::resources
