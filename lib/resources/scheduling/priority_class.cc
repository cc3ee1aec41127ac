// SPDX-License-Identifier: Apache-2.0
#include "resources/scheduling/priority_class.h"

#include <array>
#include <cstdint>
#include <string_view>

#include "keelson/api/scheduling/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/server/resource.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using scheduling::v1::PriorityClass;

struct SystemPriority {
  const char* name;
  std::int32_t value;
  const char* description;
};

constexpr std::array<SystemPriority, 2> kSystemPriorities = {{
    {"system-node-critical", 2'000'001'000, "For system pods that must stay on their node."},
    {"system-cluster-critical", 2'000'000'000, "For system pods that must run on some node."},
}};

// Null for any other name.
const SystemPriority* FindSystemPriority(std::string_view name) {
  for (const SystemPriority& system : kSystemPriorities) {
    if (system.name == name) return &system;
  }
  return nullptr;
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

absl::Status KeepSystemClasses(const rest::Call& call, const Object& /*object*/,
                               const meta::v1::DeleteOptions& /*request*/) {
  if (FindSystemPriority(call.name) == nullptr) return absl::OkStatus();
  return ForbiddenError(KindOf<PriorityClass>().group_resource(), call.name,
                        "this is a system priority class and cannot be deleted");
}

absl::Status MakeSystemClasses(const Context& ctx, Store& classes) {
  for (const SystemPriority& system : kSystemPriorities) {
    PriorityClass object;
    object.mutable_metadata()->set_name(system.name);
    object.set_value(system.value);
    object.set_description(system.description);
    object.set_preemption_policy("PreemptLowerPriority");
    KEELSON_RETURN_IF_ERROR(CreateIfAbsent(ctx, classes, std::move(object)));
  }
  return absl::OkStatus();
}

}  // namespace

ResourceDefinition DefinePriorityClasses() {
  ResourceDefinition classes = Resource<PriorityClass>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = [](const PriorityClass&, const PriorityClass&) { return false; },
      .write = {.validate = ValidatePriorityClass},
      .table = {NameColumn(),
                {{"Value", "integer"}, [](const PriorityClass& c) { return c.value(); }},
                {{"Global-Default", "boolean"},
                 [](const PriorityClass& c) { return c.global_default(); }},
                AgeColumn(),
                {{"PreemptionPolicy"},
                 [](const PriorityClass& c) { return c.preemption_policy(); }}},
  };
  classes.strategy.deletion.check = KeepSystemClasses;
  return classes;
}

absl::Status AddPriorityClasses(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(catalog.Add(DefinePriorityClasses()));
  catalog.assembly().startup.push_back(
      {"system priority classes",
       [store = catalog.Find<PriorityClass>()](const Context& ctx, const auto&) {
         return MakeSystemClasses(ctx, *store);
       },
       /*can_wait_for_room=*/true});
  return absl::OkStatus();
}

}  // namespace keelson::resources
