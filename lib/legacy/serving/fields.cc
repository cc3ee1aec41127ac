// SPDX-License-Identifier: Apache-2.0
#include "legacy/serving/fields.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/legacy/scheme.h"
#include "keelson/meta/errors.h"

namespace keelson::legacy {
namespace {

struct SelectorLabel {
  std::string_view resource;  // Empty for all.
  std::string_view v1;
  // Empty where it is v1's.
  std::string_view flat;
  std::string_view v1beta3;

  std::string_view In(std::string_view version) const {
    const std::string_view own = IsFlat(version) ? flat : v1beta3;
    return own.empty() ? v1 : own;
  }
  bool IsFlatPhaseIn(std::string_view version) const {
    return IsFlat(version) && resource == "pods" && v1 == "status.phase";
  }
};

// Of two spellings, the first is the one to write.
constexpr SelectorLabel kSelectorLabels[] = {
    {"", "metadata.name", "name"},
    {"", "metadata.name", "ID"},
    {"pods", "spec.nodeName", "DesiredState.Host", "spec.host"},
    {"pods", "status.phase", "DesiredState.Status"},
    {"pods", "status.phase", "currentState.status"},
    {"replicationcontrollers", "status.replicas", "currentState.replicas"},
    {"namespaces", "status.phase"},
    {"events", "involvedObject.name", "involvedObject.id"},
    {"events", "involvedObject.kind"},
    {"events", "involvedObject.namespace"},
    {"events", "involvedObject.uid"},
    {"events", "involvedObject.apiVersion"},
    {"events", "involvedObject.resourceVersion"},
    {"events", "involvedObject.fieldPath"},
    {"events", "reason"},
    {"events", "source"},
};

struct SelectorPhase {
  std::string_view v1;
  std::string_view flat;
};

constexpr SelectorPhase kSelectorPhases[] = {
    {"", ""},
    {"Pending", "Waiting"},
    {"Running", "Running"},
    {"Failed", "Terminated"},
    {"Succeeded", "Succeeded"},
    {"Unknown", "Unknown"},
};

// Null unless `resource` has a label that is `name` in `version`, which may be "v1".
const SelectorLabel* FindSelectorLabel(std::string_view version, std::string_view resource,
                                       std::string_view name) {
  for (const SelectorLabel& label : kSelectorLabels) {
    if (!label.resource.empty() && label.resource != resource) continue;
    if ((version == "v1" ? label.v1 : label.In(version)) == name) return &label;
  }
  return nullptr;
}

}  // namespace

absl::StatusOr<FieldSelector> SelectorToV1(std::string_view version, std::string_view resource,
                                           const FieldSelector& selector) {
  std::vector<FieldSelector::Requirement> requirements = selector.requirements();
  for (auto& [field, equal, value] : requirements) {
    const SelectorLabel* label = FindSelectorLabel(version, resource, field);
    if (label == nullptr) {
      return BadRequestError(Cat("field label not supported: ", Abbreviate(field)));
    }
    if (label->IsFlatPhaseIn(version)) {
      const auto* phase = std::ranges::find(kSelectorPhases, value, &SelectorPhase::flat);
      if (phase == std::end(kSelectorPhases)) {
        return BadRequestError(Cat(field, ": ", Quote(Abbreviate(value)), " is no pod status"));
      }
      value = phase->v1;
    }
    field = label->v1;
  }
  return FieldSelector(std::move(requirements));
}

FieldSelector SelectorFromV1(std::string_view version, std::string_view resource,
                             const FieldSelector& selector) {
  std::vector<FieldSelector::Requirement> requirements = selector.requirements();
  for (auto& [field, equal, value] : requirements) {
    const SelectorLabel* label = FindSelectorLabel("v1", resource, field);
    if (label == nullptr) continue;
    field = label->In(version);
    const auto* phase = std::ranges::find(kSelectorPhases, value, &SelectorPhase::v1);
    if (label->IsFlatPhaseIn(version) && phase != std::end(kSelectorPhases)) value = phase->flat;
  }
  return FieldSelector(std::move(requirements));
}

}  // namespace keelson::legacy
