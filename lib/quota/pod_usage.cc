// SPDX-License-Identifier: Apache-2.0
#include "quota/pod_usage.h"

#include <algorithm>

#include "keelson/api/core/pod.h"
#include "keelson/meta/amounts.h"
#include "keelson/rules/field.h"
#include "keelson/rules/names.h"

namespace keelson::quota {
namespace {

using core::v1::Pod;

void RaiseTo(const QuantityMap& floors, QuantityMap& amounts) {
  for (const auto& [name, floor] : floors) {
    const auto [at, added] = amounts.insert({name, floor});
    if (!added && AmountOf(at->second) < AmountOf(floor)) at->second = floor;
  }
}

bool IsResizeInfeasible(const Pod& pod) {
  return std::ranges::any_of(
      pod.status().conditions(), [](const core::v1::PodCondition& condition) {
        return condition.type() == "PodResizePending" && condition.reason() == "Infeasible";
      });
}

// While it is resized, a container holds the larger of what it has and what it asks for.
void NoteHeldResources(const Pod& pod, core::v1::Container& container,
                       const rules::List<core::v1::ContainerStatus>& statuses) {
  const auto status = std::ranges::find(statuses, container.name(),
                                        [](const auto& each) -> auto& { return each.name(); });
  if (status == statuses.end() || !status->has_resources()) return;
  core::v1::ResourceRequirements& resources = *container.mutable_resources();
  if (IsResizeInfeasible(pod)) resources.Clear();
  RaiseTo(status->resources().requests(), *resources.mutable_requests());
  RaiseTo(status->allocated_resources(), *resources.mutable_requests());
  RaiseTo(status->resources().limits(), *resources.mutable_limits());
}

// Only what decides how much the containers take together.
core::v1::PodSpec HeldByContainers(const Pod& pod) {
  const auto copy = [](const core::v1::Container& from, core::v1::Container& to) -> auto& {
    to.set_name(from.name());
    to.set_restart_policy(from.restart_policy());
    *to.mutable_resources() = from.resources();
    return to;
  };
  core::v1::PodSpec held;
  for (const core::v1::Container& container : pod.spec().containers()) {
    NoteHeldResources(pod, copy(container, *held.add_containers()),
                      pod.status().container_statuses());
  }
  for (const core::v1::Container& container : pod.spec().init_containers()) {
    core::v1::Container& init = copy(container, *held.add_init_containers());
    if (api::IsSidecar(init)) NoteHeldResources(pod, init, pod.status().init_container_statuses());
  }
  return held;
}

Amounts PodTotal(const core::v1::PodSpec& spec, const core::v1::PodSpec& held, api::Bound bound) {
  const bool limits = bound == api::Bound::kLimits;
  Amounts total = api::PeakOfContainers(held, bound);
  for (const auto& [name, amount] :
       limits ? spec.resources().limits() : spec.resources().requests()) {
    if (api::IsPodLevelResource(name)) total[name] = AmountOf(amount);
  }
  for (const auto& [name, amount] : spec.overhead()) {
    // Overhead sets no limit where there was none.
    if (limits && (!total.contains(name) || total[name].sign() == 0)) continue;
    total[name] += AmountOf(amount);
  }
  return total;
}

bool IsComputeResource(std::string_view name) {
  return rules::IsAnyOf(name, {"cpu", "memory", "ephemeral-storage"});
}

}  // namespace

void AddPodUsage(const Pod& pod, Amounts& usage) {
  usage["pods"] = Quantity(1);
  const core::v1::PodSpec held = HeldByContainers(pod);
  for (const auto& [name, amount] : PodTotal(pod.spec(), held, api::Bound::kRequests)) {
    const bool standard = IsComputeResource(name) || api::IsHugePages(name);
    if (standard) usage[name] = amount;
    if (standard || rules::IsExtendedResource(name)) usage["requests." + name] = amount;
  }
  for (const auto& [name, amount] : PodTotal(pod.spec(), held, api::Bound::kLimits)) {
    if (IsComputeResource(name)) usage["limits." + name] = amount;
  }
}

}  // namespace keelson::quota
