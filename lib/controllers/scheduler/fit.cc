// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/fit.h"

#include <algorithm>

#include "base/strings.h"
#include "controllers/common/node_rules.h"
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

Misfits Shortages(const NodeUsage& wanted, const core::v1::Node& node, const NodeUsage& used) {
  Misfits why;
  const QuantityMap& allocatable = node.status().allocatable();
  for (const auto& [name, amount] : wanted.resources) {
    if (amount.sign() == 0) continue;
    const auto limit = allocatable.find(name);
    const auto taken = used.resources.find(name);
    if (limit == allocatable.end() ||
        (taken == used.resources.end() ? amount : amount + taken->second) >
            AmountOf(limit->second)) {
      why.push_back(name == "pods" ? "Too many pods" : Cat("Insufficient ", name));
    }
  }
  return why;
}

// Nothing if it names none.
std::optional<std::set<std::string>> NodesNamedByTerm(const core::v1::NodeSelectorTerm& term) {
  std::optional<std::set<std::string>> names;
  for (const core::v1::NodeSelectorRequirement& rule : term.match_fields()) {
    if (rule.operator_() != "In") continue;
    std::set<std::string> in_all;
    for (const std::string& name : rule.values()) {
      if (!names || names->contains(name)) in_all.insert(name);
    }
    names = std::move(in_all);
  }
  return names;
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

std::optional<std::set<std::string>> NodesNamedBy(const core::v1::PodSpec& spec) {
  const core::v1::NodeSelector& required =
      spec.affinity().node_affinity().required_during_scheduling_ignored_during_execution();
  std::optional<std::set<std::string>> names;
  for (const core::v1::NodeSelectorTerm& term : required.node_selector_terms()) {
    std::optional<std::set<std::string>> more = NodesNamedByTerm(term);
    if (!more) return std::nullopt;
    if (names) more->merge(*names);
    names = std::move(more);
  }
  return names;
}

const core::v1::Taint* UntoleratedTaint(const core::v1::PodSpec& spec, const core::v1::Node& node) {
  for (const core::v1::Taint& taint : node.spec().taints()) {
    if (taint.effect() != "PreferNoSchedule" && !Tolerates(spec, taint)) return &taint;
  }
  return nullptr;
}

Misfits NodeMisfits(const core::v1::PodSpec& spec, const NodeUsage& wanted,
                    const core::v1::Node& node, const NodeUsage& used) {
  if (node.spec().unschedulable() &&
      !Tolerates(spec, MakeTaint("node.kubernetes.io/unschedulable", "NoSchedule"))) {
    return {"node(s) were unschedulable"};
  }
  if (const core::v1::Taint* taint = UntoleratedTaint(spec, node)) {
    return {Cat("node(s) had untolerated taint {", taint->key(), ": ", taint->value(), "}")};
  }
  if (!SelectsNode(spec, node.metadata())) {
    return {"node(s) didn't match Pod's node affinity/selector"};
  }
  for (const core::v1::ContainerPort& port : wanted.ports) {
    if (std::ranges::any_of(used.ports, std::bind_front(HostPortsConflict, std::cref(port)))) {
      return {"node(s) didn't have free ports for the requested pod ports"};
    }
  }
  return Shortages(wanted, node, used);
}

}  // namespace keelson::controllers
