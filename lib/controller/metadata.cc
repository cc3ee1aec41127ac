// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/metadata.h"

#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson {

absl::StatusOr<Object> PatchMetadata(const Context& ctx, const ObjectApi& api, Object seen,
                                     const std::function<void(ObjectMeta&)>& edit) {
  constexpr int kMaxAttempts = 10;
  const ObjectApi objects = api.In(seen.metadata().namespace_());
  const std::string name = seen.metadata().name();
  const std::string uid = seen.metadata().uid();
  // Without a version to hold it to, a patch of a list could undo someone else's.
  bool stale = seen.metadata().resource_version().empty();
  for (int attempt = 1;; ++attempt) {
    if (stale) {
      KEELSON_ASSIGN_OR_RETURN(seen, objects.Get(ctx, name));
      if (!uid.empty() && seen.metadata().uid() != uid) {
        return NotFoundError(api.kind().group_resource(), name);
      }
    }
    ObjectMeta edited = seen.metadata();
    edit(edited);
    Value changes = MakeMergePatch(ToValue(seen.metadata()), ToValue(edited));
    if (changes.as_map().empty()) return seen;
    changes.Ensure("resourceVersion") = seen.metadata().resource_version();
    absl::StatusOr<Object> patched =
        objects.Patch(ctx, name, PatchType::kMerge, Value::Map{{"metadata", std::move(changes)}});
    stale = IsConflict(patched.status());
    if (!stale || attempt == kMaxAttempts) return patched;
  }
}

}  // namespace keelson
