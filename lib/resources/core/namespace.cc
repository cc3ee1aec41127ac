// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "resources/core/core.h"

namespace keelson::resources {
namespace {

using core::v1::Namespace;

absl::Status MakeSystemNamespaces(const Context& ctx, Store& namespaces) {
  for (const char* name : {"default", "kube-system", "kube-public", "kube-node-lease"}) {
    Namespace object;
    object.mutable_metadata()->set_name(name);
    const absl::Status status = namespaces.Create(SystemCall(ctx), object, {}).status();
    if (!status.ok() && !IsAlreadyExists(status)) return status;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddNamespaces(Catalog& catalog) {
  ResourceDefinition definition{.kind = KindOf<Namespace>(), .status = StatusRules()};
  definition.strategy.name_rule = CheckDnsLabel;
  definition.strategy.write.prepare = [](const rest::Call&, Object& object, const Object* old) {
    if (old == nullptr) object.As<Namespace>().mutable_status()->set_phase("Active");
  };
  KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  catalog.assembly().startup.push_back(
      {"system namespaces", [store = catalog.Find<Namespace>()](const Context& ctx, const auto&) {
         return MakeSystemNamespaces(ctx, *store);
       }});
  return absl::OkStatus();
}

}  // namespace keelson::resources
