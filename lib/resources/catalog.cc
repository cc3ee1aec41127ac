// SPDX-License-Identifier: Apache-2.0
#include "resources/catalog.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "keelson/base/status_macros.h"

namespace keelson::resources {

absl::Status Catalog::Add(ResourceDefinition definition) {
  KEELSON_ASSIGN_OR_RETURN(StoredResource stored,
                           MakeStoredResource(assembly_.registry, std::move(definition)));
  stores_.emplace(stored.store->kind().gvk.group_kind(), stored.store);
  std::ranges::move(stored.routes, std::back_inserter(assembly_.routes));
  return absl::OkStatus();
}

void Catalog::AddSubresource(const Kind& parent, std::string name,
                             std::shared_ptr<rest::Service> service, std::optional<Kind> body) {
  std::vector<std::string> ignored_fields;
  if (!body) ignored_fields = {"status"};
  assembly_.routes.push_back({.resource = parent,
                              .subresource = std::move(name),
                              .body = std::move(body),
                              .service = std::move(service),
                              .ignored_fields = std::move(ignored_fields)});
}

void Catalog::AddView(const Kind& stored, const Kind& view,
                      const std::map<std::string, std::string>& selector_fields) {
  std::vector<rest::Route>& routes = assembly_.routes;
  for (std::size_t i = 0, count = routes.size(); i < count; ++i) {
    if (routes[i].resource.gvk != stored.gvk || routes[i].body) continue;
    rest::Route route = routes[i];
    route.resource = view;
    route.selector_fields = selector_fields;
    routes.push_back(std::move(route));
  }
}

std::shared_ptr<Store> Catalog::Find(const GroupKind& kind) const {
  const auto found = stores_.find(kind);
  return found == stores_.end() ? nullptr : found->second;
}

absl::Status ForEachStored(const Context& ctx, Store& store,
                           absl::FunctionRef<void(const Object&)> visit) {
  KEELSON_ASSIGN_OR_RETURN(const rest::ListResult list, store.List(SystemCall(ctx), {}));
  for (const SharedObject& item : list.items) {
    KEELSON_ASSIGN_OR_RETURN(const auto object, item.object());
    visit(*object);
  }
  return absl::OkStatus();
}

absl::Status ServerStoppedError() {
  return MakeError(Reason::kServiceUnavailable, "the server has stopped");
}

rest::Call SystemCall(const Context& ctx, std::string namespace_name, std::string name) {
  return {.ctx = ctx,
          .namespace_ = std::move(namespace_name),
          .name = std::move(name),
          .user = {.name = "system:apiserver", .groups = {std::string(kMastersGroup)}}};
}

absl::StatusOr<Storage::Guard> GuardOf(const Context& ctx, Store& store, const std::string& name,
                                       bool fresh, StandingJudge judge) {
  KEELSON_ASSIGN_OR_RETURN(Store::Standing standing, store.StandingOf(ctx, name, fresh));
  absl::Status verdict = judge(standing);
  if (verdict.ok()) return std::move(standing.guard);
  if (fresh) return verdict;
  return GuardOf(ctx, store, name, /*fresh=*/true, judge);
}

absl::Status CreateIfAbsent(const Context& ctx, Store& store, Object object) {
  rest::Call call = SystemCall(ctx, object.metadata().namespace_(), object.metadata().name());
  // A full storage refuses a write before it looks whether the key is taken.
  if (absl::Status found = store.Get(call, {}).status(); !IsNotFound(found)) return found;
  call.name.clear();
  const absl::Status status = store.Create(call, std::move(object), {}).status();
  return IsAlreadyExists(status) ? absl::OkStatus() : status;
}

}  // namespace keelson::resources
