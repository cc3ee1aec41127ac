// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "keelson/client/object_api.h"
#include "keelson/runtime/kind.h"

namespace keelson {

template <ApiType T>
const GroupVersionKind& GvkOf(const T& object) {
  if constexpr (MessageType<T>) {
    return KindOf<T>().gvk;
  } else {
    return object.gvk();
  }
}

// Changes an object's metadata on the server, and returns the object as it then is. The patch holds
// only what `edit` changed, so fields that this program does not know survive.
//
// `seen` may be stale: after a conflict, `edit` is called again on what the server has. If it
// changes nothing, nothing is sent. The namespace is that of `seen`.
//
// NotFound: the object is gone, or another has taken its name.
absl::StatusOr<Object> PatchMetadata(const Context& ctx, const ObjectApi& api, Object seen,
                                     const std::function<void(ObjectMeta&)>& edit);

}  // namespace keelson
