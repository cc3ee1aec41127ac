// SPDX-License-Identifier: Apache-2.0
#include "api/core/node.h"

#include <set>

#include "absl/strings/str_join.h"
#include "resources/core/core.h"
#include "resources/definition.h"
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
  Builtin<Node> nodes;
  nodes.StoredUnder("minions")
      .Prepare(PrepareNode)
      .Validate(rules::ValidateNode, WarnOfNode)
      .Status(rules::ValidateNodeStatus, PrepareNode)
      .Selectable(
          "spec.unschedulable",
          [](const Node& n) -> std::string { return n.spec().unschedulable() ? "true" : "false"; })
      .Name()
      .Column(Text("Status"), NodeStatusCell)
      .Column(Text("Roles"), NodeRolesCell)
      .Age()
      .Column(Text("Version"),
              [](const Node& n) -> Value { return n.status().node_info().kubelet_version(); })
      .Column(Wide("Internal-IP"), [](const Node& n) { return NodeAddressCell(n, "InternalIP"); })
      .Column(Wide("External-IP"), [](const Node& n) { return NodeAddressCell(n, "ExternalIP"); })
      .Column(Wide("OS-Image"),
              [](const Node& n) { return ReportedCell(n.status().node_info().os_image()); })
      .Column(Wide("Kernel-Version"),
              [](const Node& n) { return ReportedCell(n.status().node_info().kernel_version()); })
      .Column(Wide("Container-Runtime"), [](const Node& n) {
        return ReportedCell(n.status().node_info().container_runtime_version());
      });
  nodes.definition().status->set_on_create = true;
  nodes.definition().strategy.selectable_namespace = false;
  return catalog.Add(nodes);
}

}  // namespace keelson::resources
