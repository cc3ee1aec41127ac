// SPDX-License-Identifier: Apache-2.0
#include "resources/scheduling/priority_class.h"

#include "api/scheduling/priority_class.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"

namespace keelson::resources {
namespace {

using scheduling::v1::PriorityClass;

absl::Status KeepSystemClasses(const rest::Call& call, const Object& /*object*/,
                               const meta::v1::DeleteOptions& /*request*/) {
  if (rules::FindSystemPriority(call.name) == nullptr) return absl::OkStatus();
  return ForbiddenError(KindOf<PriorityClass>().group_resource(), call.name,
                        "this is a system priority class and cannot be deleted");
}

absl::Status MakeSystemClasses(const Context& ctx, Store& classes) {
  for (const rules::SystemPriority& system : rules::kSystemPriorities) {
    PriorityClass object;
    object.mutable_metadata()->set_name(system.name);
    object.set_value(system.value);
    object.set_description(system.description);
    rules::DefaultPriorityClass(object);
    KEELSON_RETURN_IF_ERROR(CreateIfAbsent(ctx, classes, std::move(object)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddPriorityClasses(Catalog& catalog) {
  ResourceDefinition classes = Resource<PriorityClass>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = [](const PriorityClass&, const PriorityClass&) { return false; },
      .write = {.validate = rules::ValidatePriorityClass},
      .table = {NameColumn(),
                {{"Value", "integer"}, [](const PriorityClass& c) { return c.value(); }},
                {{"Global-Default", "boolean"},
                 [](const PriorityClass& c) { return c.global_default(); }},
                AgeColumn(),
                {{"PreemptionPolicy"},
                 [](const PriorityClass& c) { return c.preemption_policy(); }}},
  };
  classes.strategy.deletion.check = KeepSystemClasses;
  KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(classes)));
  catalog.assembly().startup.push_back(
      {"system priority classes",
       [store = catalog.Find<PriorityClass>()](const Context& ctx, const auto&) {
         return MakeSystemClasses(ctx, *store);
       },
       /*can_wait_for_room=*/true});
  return absl::OkStatus();
}

}  // namespace keelson::resources
