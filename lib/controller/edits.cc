// SPDX-License-Identifier: Apache-2.0
//
// Edits of an object from a copy that may be stale.
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/controller/metadata.h"
#include "keelson/controller/status.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson {
namespace {

// Sends the merge patch that `changes` makes for `seen`, held to the version of `seen`. After a
// conflict it does the same for what the server has. An empty patch is not sent; with
// `confirm`, that too is judged by what the server has.
//
// NotFound: the object is gone, another has taken its name, or there is no such subresource.
absl::StatusOr<Object> PatchSeen(const Context& ctx, const ObjectApi& api, Object seen,
                                 const std::function<Value(const Object&)>& changes,
                                 std::string_view subresource = {}, bool confirm = false) {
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
    Value patch = changes(seen);
    if (patch.as_map().empty()) {
      if (!confirm || std::exchange(stale, true)) return seen;
      continue;
    }
    patch.Ensure("metadata").Ensure("resourceVersion") = seen.metadata().resource_version();
    absl::StatusOr<Object> patched =
        objects.Patch(ctx, name, PatchType::kMerge, patch, {}, subresource);
    stale = IsConflict(patched.status());
    if (!stale || attempt == kMaxAttempts) return patched;
  }
}

}  // namespace

absl::StatusOr<Object> PatchMetadata(const Context& ctx, const ObjectApi& api, Object seen,
                                     const std::function<void(ObjectMeta&)>& edit) {
  return PatchSeen(ctx, api, std::move(seen), [&](const Object& object) {
    ObjectMeta edited = object.metadata();
    edit(edited);
    return MakeMergePatch(Value::Map{{"metadata", ToValue(object.metadata())}},
                          Value::Map{{"metadata", ToValue(edited)}});
  });
}

absl::Status EditStatus(const Context& ctx, const ObjectApi& api, const Object& seen,
                        const std::function<void(Object&)>& edit) {
  const auto changes = [&](const Object& object) {
    Object edited = object;
    edit(edited);
    return MakeMergePatch(Value::Map{{"status", ToValue(object)["status"]}},
                          Value::Map{{"status", ToValue(edited)["status"]}});
  };
  // A cache may not have the last status yet, and a predicate may keep that from being news.
  absl::Status written = PatchSeen(ctx, api, seen, changes, "status", /*confirm=*/true).status();
  if (!IsNotFound(written)) return written;
  const ObjectMeta& metadata = seen.metadata();
  const absl::StatusOr<Object> current = api.In(metadata.namespace_()).Get(ctx, metadata.name());
  if (!current.ok()) return IsNotFound(current.status()) ? absl::OkStatus() : current.status();
  if (current->metadata().uid() != metadata.uid()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      Cat(api.kind().group_resource().ToString(), " has no status subresource"));
}

}  // namespace keelson
