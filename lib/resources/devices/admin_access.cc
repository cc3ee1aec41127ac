// SPDX-License-Identifier: Apache-2.0
//
// Admin access reaches devices that others are using. It is checked where it is first asked for or
// granted, and what holds it cannot change afterwards.
#include "resources/devices/admin_access.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/api/resource/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/server/stores.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using resource::v1::ResourceClaim;
using resource::v1::ResourceClaimSpec;
using resource::v1::ResourceClaimTemplate;

constexpr char kAdminAccessLabel[] = "resource.kubernetes.io/admin-access";

absl::StatusOr<bool> AllowsAdminAccess(Store& namespaces, const rest::Call& call) {
  KEELSON_ASSIGN_OR_RETURN(const SharedObject stored,
                           namespaces.Get(SystemCall(call.ctx, "", call.namespace_), {}));
  KEELSON_ASSIGN_OR_RETURN(const auto home, stored.object());
  const auto label = home->metadata().labels().find(kAdminAccessLabel);
  return label != home->metadata().labels().end() && label->second == "true";
}

// Reports the first item of `list` that has admin access, unless the namespace allows it.
template <typename Item, typename HasAccess>
void CheckAdminAccess(Store& namespaces, const rest::Call& call, const List<Item>& items,
                      HasAccess has_access, const Field& list) {
  const auto first = std::ranges::find_if(items, has_access);
  if (first == items.end()) return;
  const Field field = list / (first - items.begin()) / "adminAccess";
  const absl::StatusOr<bool> allowed = AllowsAdminAccess(namespaces, call);
  if (!allowed.ok()) {
    field.Forbidden(Cat("cannot read the namespace's labels: ", allowed.status().message()));
  } else if (!*allowed) {
    field.Forbidden(Cat("admin access to devices requires the `", kAdminAccessLabel,
                        ": true` label on the containing namespace"));
  }
}

const ResourceClaimSpec& RequestsOf(const ResourceClaim& claim) { return claim.spec(); }
const ResourceClaimSpec& RequestsOf(const ResourceClaimTemplate& t) { return t.spec().spec(); }

template <typename T>
void CheckRequests(Store& namespaces, const rest::Call& call, const Object& object,
                   const Object* old, const Field& root) {
  if (old != nullptr) return;
  CheckAdminAccess(
      namespaces, call, RequestsOf(object.As<T>()).devices().requests(),
      [](const auto& request) { return request.exactly().admin_access(); },
      root / "spec" / "devices" / "requests");
}

void CheckResults(Store& namespaces, const rest::Call& call, const Object& object,
                  const Object* old, const Field& root) {
  const auto& now = object.As<ResourceClaim>().status().allocation().devices();
  const auto& before = old->As<ResourceClaim>().status().allocation().devices();
  const auto is_granted = [](const auto& result) { return result.admin_access(); };
  if (std::ranges::any_of(before.results(), is_granted)) return;
  CheckAdminAccess(namespaces, call, now.results(), is_granted,
                   root / "status" / "allocation" / "devices" / "results");
}

void AddCheck(rest::WriteRules& write, const std::shared_ptr<Store>& namespaces,
              decltype(&CheckResults) check) {
  write.validate = [namespaces, check, others = std::move(write.validate)](
                       const rest::Call& call, const Object& object, const Object* old,
                       FieldErrors& errors) {
    check(*namespaces, call, object, old, Field(errors));
    others(call, object, old, errors);
  };
}

}  // namespace

void GuardAdminAccess(const std::shared_ptr<Store>& namespaces, ResourceDefinition& definition) {
  if (definition.kind.gvk == KindOf<ResourceClaimTemplate>().gvk) {
    AddCheck(definition.strategy.write, namespaces, CheckRequests<ResourceClaimTemplate>);
    return;
  }
  AddCheck(definition.strategy.write, namespaces, CheckRequests<ResourceClaim>);
  AddCheck(definition.status->write, namespaces, CheckResults);
}

}  // namespace keelson::resources
