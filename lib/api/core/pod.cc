// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/pod.h"

#include <algorithm>

#include "keelson/meta/amounts.h"

namespace keelson::api {

bool HasCondition(const core::v1::Pod& pod, std::string_view condition_type) {
  return std::ranges::any_of(pod.status().conditions(), [condition_type](const auto& condition) {
    return condition.type() == condition_type && condition.status() == "True";
  });
}

const char* QosClass(const core::v1::PodSpec& spec) {
  bool asks = false;
  bool guaranteed = true;
  const auto count = [&](const core::v1::ResourceRequirements& resources) {
    for (const char* name : {"cpu", "memory"}) {
      const Quantity request = AmountIn(resources.requests(), name);
      const Quantity limit = AmountIn(resources.limits(), name);
      asks = asks || request.sign() > 0 || limit.sign() > 0;
      guaranteed = guaranteed && limit.sign() > 0 && request == limit;
    }
  };
  if (spec.has_resources()) {
    count(spec.resources());
  } else {
    for (const auto& container : spec.containers()) count(container.resources());
    for (const auto& container : spec.init_containers()) count(container.resources());
  }
  if (!asks) return "BestEffort";
  return guaranteed ? "Guaranteed" : "Burstable";
}

std::map<std::string, Quantity> PeakOfContainers(const core::v1::PodSpec& spec, Bound bound) {
  const auto amounts = [bound](const core::v1::Container& container) -> const QuantityMap& {
    return bound == Bound::kLimits ? container.resources().limits()
                                   : container.resources().requests();
  };
  std::map<std::string, Quantity> running;
  std::map<std::string, Quantity> peak;
  const auto start = [&](const core::v1::Container& container, bool stays) {
    for (const auto& [name, amount] : amounts(container)) {
      const Quantity total = running[name] + AmountOf(amount);
      peak[name] = std::max(total, peak[name]);
      if (stays) running[name] = total;
    }
  };
  for (const auto& container : spec.init_containers()) start(container, IsSidecar(container));
  for (const auto& container : spec.containers()) start(container, true);
  return peak;
}

}  // namespace keelson::api
