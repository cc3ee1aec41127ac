// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/assembly.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson {

absl::Status Assembly::Add(ResourceDefinition definition) {
  KEELSON_ASSIGN_OR_RETURN(StoredResource stored,
                           MakeStoredResource(registry, std::move(definition)));
  stores.push_back(std::move(stored.store));
  std::ranges::move(stored.routes, std::back_inserter(routes));
  return absl::OkStatus();
}

absl::Status Assembly::Add(ResourceDefinition definition, const Scheme& scheme) {
  const bool known = api.scheme.Find(definition.kind.gvk) != nullptr;
  std::size_t next = routes.size();
  KEELSON_RETURN_IF_ERROR(Add(std::move(definition)));
  for (; !known && next < routes.size(); ++next) routes[next].scheme = scheme;
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Store>> Assembly::FindStore(const GroupKind& kind) const {
  for (const std::shared_ptr<Store>& store : stores) {
    const GroupVersionKind& stored = store->kind().gvk;
    if (stored.kind == kind.kind && stored.group == kind.group) return store;
  }
  return absl::FailedPreconditionError(
      Cat("the server stores no ", kind.ToString(), "; add it to ServerOptions::resources"));
}

}  // namespace keelson
