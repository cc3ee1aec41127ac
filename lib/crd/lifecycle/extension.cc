// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "crd/definition/kind.h"
#include "crd/lifecycle/controller.h"
#include "crd/lifecycle/published_verbs.h"
#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/crd/custom_resources.h"

namespace keelson::crd {
namespace {

absl::Status AddCustomResources(const CustomResourceOptions& options, Assembly& assembly) {
  const std::size_t first_route = assembly.routes.size();
  KEELSON_RETURN_IF_ERROR(assembly.Add(CrdResource(), BuiltinScheme()));
  // Only the tasks own it, so it is gone before the registry is.
  const auto controller = std::make_shared<CrdController>(
      assembly, CrdSurroundings{assembly.stores.back(), options.resolver}, options.follower);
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

}  // namespace
}  // namespace keelson::crd

namespace keelson {

Extension CustomResources(CustomResourceOptions options) {
  return [kept = std::move(options)](Assembly& assembly) {
    return crd::AddCustomResources(kept, assembly);
  };
}

}  // namespace keelson
