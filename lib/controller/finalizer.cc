// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/finalizer.h"

#include <algorithm>
#include <utility>

#include "keelson/controller/metadata.h"

namespace keelson {

bool HasFinalizer(const ObjectMeta& metadata, std::string_view name) {
  return std::count(metadata.finalizers().begin(), metadata.finalizers().end(), name) > 0;
}

absl::Status RemoveFinalizer(const Context& ctx, const ObjectApi& api, Object seen,
                             std::string_view name) {
  const absl::Status status =
      PatchMetadata(ctx, api, std::move(seen), [name](ObjectMeta& metadata) {
        auto& all = *metadata.mutable_finalizers();
        all.erase(std::remove(all.begin(), all.end(), name), all.end());
      }).status();
  return IsNotFound(status) ? absl::OkStatus() : status;
}

absl::StatusOr<Next> internal::RunFinalizer(
    const Context& ctx, const ObjectApi& api, Object object, std::string_view name,
    const std::function<absl::StatusOr<Next>(const Object&)>& apply,
    const std::function<absl::Status(const Object&)>& clean_up) {
  const auto is_missing = [name](const ObjectMeta& metadata) {
    return !metadata.has_deletion_timestamp() && !HasFinalizer(metadata, name);
  };
  if (is_missing(object.metadata())) {
    absl::StatusOr<Object> held =
        PatchMetadata(ctx, api, std::move(object), [&](ObjectMeta& metadata) {
          if (is_missing(metadata)) metadata.add_finalizers(std::string(name));
        });
    if (IsNotFound(held.status())) return Next::OnChange();
    KEELSON_ASSIGN_OR_RETURN(object, std::move(held));
    // A clean-up ahead of the cache would be undone: the states before it are still to come.
    if (object.metadata().has_deletion_timestamp()) return Next::OnChange();
  }
  if (!object.metadata().has_deletion_timestamp()) return apply(object);
  if (HasFinalizer(object.metadata(), name)) {
    KEELSON_RETURN_IF_ERROR(clean_up(object));
    KEELSON_RETURN_IF_ERROR(RemoveFinalizer(ctx, api, std::move(object), name));
  }
  return Next::OnChange();
}

}  // namespace keelson
