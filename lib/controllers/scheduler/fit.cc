// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/fit.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/meta/amounts.h"
#include "keelson/service/host_ports.h"

namespace keelson::controllers {
namespace {

using Amounts = std::map<std::string, Quantity>;

Amounts Plus(Amounts sum, const QuantityMap& more) {
  for (const auto& [name, amount] : more) sum[name] += AmountOf(amount);
  return sum;
}

// The most that it needs at one time.
Amounts RequestsOf(const core::v1::PodSpec& spec) {
  Amounts peak = api::PeakOfContainers(spec, api::Bound::kRequests);
  for (const auto& [name, amount] : spec.resources().requests()) peak[name] = AmountOf(amount);
  return Plus(std::move(peak), spec.overhead());
}

// `value` is null where the node has none.
bool Satisfies(const core::v1::NodeSelectorRequirement& rule, const std::string* value) {
  const std::string& op = rule.operator_();
  if (value == nullptr) return op == "NotIn" || op == "DoesNotExist";
  if (op == "In" || op == "NotIn") {
    return (std::ranges::find(rule.values(), *value) != rule.values().end()) == (op == "In");
  }
  if (op != "Gt" && op != "Lt") return op == "Exists";
  std::int64_t have = 0;
  std::int64_t bound = 0;
  return rule.values_size() == 1 && absl::SimpleAtoi(*value, &have) &&
         absl::SimpleAtoi(rule.values(0), &bound) && (op == "Gt" ? have > bound : have < bound);
}

bool IsSelected(const core::v1::PodSpec& spec, const meta::v1::ObjectMeta& node) {
  const auto label = [&](const std::string& key) {
    const auto found = node.labels().find(key);
    return found == node.labels().end() ? nullptr : &found->second;
  };
  for (const auto& [key, wanted] : spec.node_selector()) {
    const std::string* value = label(key);
    if (value == nullptr || *value != wanted) return false;
  }
  const core::v1::NodeAffinity& affinity = spec.affinity().node_affinity();
  if (!affinity.has_required_during_scheduling_ignored_during_execution()) return true;
  const auto by_label = [&](const auto& rule) { return Satisfies(rule, label(rule.key())); };
  const auto by_name = [&](const auto& rule) { return Satisfies(rule, &node.name()); };
  return std::ranges::any_of(
      affinity.required_during_scheduling_ignored_during_execution().node_selector_terms(),
      [&](const core::v1::NodeSelectorTerm& term) {
        return term.match_expressions_size() + term.match_fields_size() > 0 &&
               std::ranges::all_of(term.match_expressions(), by_label) &&
               std::ranges::all_of(term.match_fields(), by_name);
      });
}

bool Tolerates(const core::v1::PodSpec& spec, std::string_view key, std::string_view value,
               std::string_view effect) {
  return std::ranges::any_of(spec.tolerations(), [&](const core::v1::Toleration& toleration) {
    return (toleration.effect().empty() || toleration.effect() == effect) &&
           (toleration.key().empty() || toleration.key() == key) &&
           (toleration.operator_() == "Exists" || toleration.value() == value);
  });
}

std::string Shortage(const NodeUsage& wanted, const core::v1::Node& node, const NodeUsage& used) {
  const QuantityMap& allocatable = node.status().allocatable();
  for (const auto& [name, amount] : wanted.resources) {
    if (amount.sign() == 0) continue;
    const auto limit = allocatable.find(name);
    const auto taken = used.resources.find(name);
    if (limit == allocatable.end() ||
        (taken == used.resources.end() ? amount : amount + taken->second) >
            AmountOf(limit->second)) {
      return name == "pods" ? "Too many pods" : Cat("Insufficient ", name);
    }
  }
  return "";
}

}  // namespace

void NodeUsage::Add(const NodeUsage& other) {
  for (const auto& [name, amount] : other.resources) resources[name] += amount;
  ports.insert(ports.end(), other.ports.begin(), other.ports.end());
}

void NodeUsage::Remove(const NodeUsage& other) {
  for (const auto& [name, amount] : other.resources) resources[name] -= amount;
  for (const core::v1::ContainerPort& port : other.ports) {
    ports.erase(std::ranges::find_if(ports, [&](const core::v1::ContainerPort& held) {
      return held.host_port() == port.host_port() && held.protocol() == port.protocol() &&
             held.host_ip() == port.host_ip();
    }));
  }
}

NodeUsage UsageOf(const core::v1::PodSpec& spec) {
  NodeUsage usage{RequestsOf(spec), HostPortsOf(spec)};
  usage.resources["pods"] = Quantity(1);
  return usage;
}

std::string_view UncheckedConstraint(const core::v1::PodSpec& spec) {
  const core::v1::Affinity& affinity = spec.affinity();
  if (!affinity.pod_affinity().required_during_scheduling_ignored_during_execution().empty()) {
    return "required pod affinity";
  }
  if (!affinity.pod_anti_affinity().required_during_scheduling_ignored_during_execution().empty()) {
    return "required pod anti-affinity";
  }
  for (const core::v1::TopologySpreadConstraint& spread : spec.topology_spread_constraints()) {
    if (spread.when_unsatisfiable() == "DoNotSchedule") return "a required topology spread";
  }
  return spec.resource_claims().empty() ? "" : "resource claims";
}

std::string Misfit(const core::v1::PodSpec& spec, const NodeUsage& wanted,
                   const core::v1::Node& node, const NodeUsage& used) {
  if (node.spec().unschedulable() &&
      !Tolerates(spec, "node.kubernetes.io/unschedulable", "", "NoSchedule")) {
    return "node(s) were unschedulable";
  }
  for (const core::v1::Taint& taint : node.spec().taints()) {
    if (taint.effect() != "PreferNoSchedule" &&
        !Tolerates(spec, taint.key(), taint.value(), taint.effect())) {
      return Cat("node(s) had untolerated taint {", taint.key(), ": ", taint.value(), "}");
    }
  }
  if (!IsSelected(spec, node.metadata())) {
    return "node(s) didn't match Pod's node affinity/selector";
  }
  for (const core::v1::ContainerPort& port : wanted.ports) {
    if (std::ranges::any_of(used.ports, std::bind_front(HostPortsConflict, std::cref(port)))) {
      return "node(s) didn't have free ports for the requested pod ports";
    }
  }
  return Shortage(wanted, node, used);
}

}  // namespace keelson::controllers
