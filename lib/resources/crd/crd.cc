// SPDX-License-Identifier: Apache-2.0
#include "resources/crd/crd.h"

#include <algorithm>

#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "resources/crd/controller.h"
#include "resources/crd/published_verbs.h"
#include "resources/definition.h"

namespace keelson::resources {
namespace {

void PrepareCrd(rules::Crd& crd, const rules::Crd* /*old*/) {
  const rules::CrdVersion* storage = rules::StorageVersion(crd);
  if (storage != nullptr && !rules::Contains(crd.status().stored_versions(), storage->name())) {
    crd.mutable_status()->add_stored_versions(storage->name());
  }
}

bool HasCelRule(const apiextensions::v1::JSONSchemaProps& schema) {
  return !schema.x_kubernetes_validations().empty() ||
         (schema.has_items() && HasCelRule(schema.items().schema())) ||
         (schema.has_additional_properties() &&
          HasCelRule(schema.additional_properties().schema())) ||
         std::any_of(schema.properties().begin(), schema.properties().end(),
                     [](const auto& property) { return HasCelRule(property.second); });
}

void WarnOfUnenforced(const rules::Crd& crd, const rules::Crd* /*old*/, const rest::Call& call) {
  for (const rules::CrdVersion& version : crd.spec().versions()) {
    if (!HasCelRule(version.schema().open_api_v3_schema())) continue;
    call.Warn("x-kubernetes-validations: CEL rules are stored, but not enforced by this server");
  }
  if (crd.spec().conversion().strategy() == "Webhook") {
    call.Warn(
        "spec.conversion: the webhook is stored, but not enforced by this server, which converts "
        "by changing the apiVersion alone");
  }
}

void MarkCrdTerminating(Object& object) {
  rules::Crd& crd = object.As<rules::Crd>();
  if (!rules::Contains(crd.metadata().finalizers(), kCleanupFinalizer)) {
    crd.mutable_metadata()->add_finalizers(kCleanupFinalizer);
  }
  SetCrdCondition(crd,
                  {"Terminating", true, "InstanceDeletionPending", "its objects will be removed"},
                  ToTime(crd.metadata().deletion_timestamp()));
}

ResourceDefinition CrdResource() {
  ResourceDefinition definition = Builtin<rules::Crd>()
                                      .RequireVersionOnUpdate()
                                      .Prepare(PrepareCrd)
                                      .GenerationFollowsSpec()
                                      .Validate(rules::ValidateCrd, WarnOfUnenforced)
                                      .Status(rules::ValidateCrdStatus);
  definition.strategy.qualified_finalizers = false;
  definition.strategy.deletion.mark = MarkCrdTerminating;
  definition.strategy.storage = {
      .json = true, .to_storage = rules::CrdToStoredForm, .from_storage = rules::CrdFromStoredForm};
  return definition;
}

}  // namespace

absl::Status AddCustomResourceDefinitions(Catalog& catalog) {
  Assembly& assembly = catalog.assembly();
  const std::size_t first_route = assembly.routes.size();
  KEELSON_RETURN_IF_ERROR(catalog.Add(CrdResource()));
  // Only the tasks own it, so it is gone before the registry is.
  const auto controller = std::make_shared<CrdController>(assembly, catalog.Find<rules::Crd>());
  for (std::size_t i = first_route; i < assembly.routes.size(); ++i) {
    assembly.routes[i].protobuf = true;
    PublishBeforeAnswering(controller->publisher(), assembly.routes[i]);
  }
  // First, since no other task's trouble may hide the custom resources.
  assembly.api.routes_pending = true;
  assembly.startup.insert(assembly.startup.begin(),
                          {"custom resources", [controller](const Context& ctx, const auto& api) {
                             return controller->Start(ctx, api);
                           }});
  assembly.background.push_back({"custom resources", [controller](const Context& ctx, const auto&) {
                                   controller->Run(ctx);
                                   return absl::OkStatus();
                                 }});
  return absl::OkStatus();
}

}  // namespace keelson::resources
