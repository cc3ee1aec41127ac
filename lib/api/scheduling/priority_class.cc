// SPDX-License-Identifier: Apache-2.0
#include "api/scheduling/priority_class.h"

namespace keelson::rules {

using scheduling::v1::PriorityClass;

const SystemPriority* FindSystemPriority(std::string_view name) {
  for (const SystemPriority& system : kSystemPriorities) {
    if (system.name == name) return &system;
  }
  return nullptr;
}

void DefaultPriorityClass(PriorityClass& object) {
  if (!object.has_preemption_policy()) object.set_preemption_policy("PreemptLowerPriority");
}

void ValidatePriorityClass(const PriorityClass& object, const PriorityClass* old,
                           const Field& root) {
  const Field policy = root / "preemptionPolicy";
  if (old != nullptr) {
    if (object.value() != old->value())
      (root / "value").Forbidden("may not be changed in an update.");
    policy.Immutable(object.preemption_policy(), old->preemption_policy());
    return;
  }
  if (object.metadata().name().starts_with("system-")) {
    const SystemPriority* system = FindSystemPriority(object.metadata().name());
    if (system == nullptr || system->value != object.value() || object.global_default()) {
      (root / "metadata" / "name")
          .Forbidden("priority class names with 'system-' prefix are reserved for system use only");
    }
  } else if (object.value() > 1'000'000'000) {
    (root / "value").Forbidden("maximum allowed value of a user defined priority is 1000000000");
  }
  if (policy.Present(object.preemption_policy())) {
    policy.OneOf(object.preemption_policy(), {"PreemptLowerPriority", "Never"});
  }
}

}  // namespace keelson::rules
