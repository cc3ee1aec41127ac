// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <functional>

#include "absl/status/status.h"
#include "keelson/client/object_api.h"
#include "keelson/runtime/kind.h"

namespace keelson {

// For a kind that is known only at run time. `edit` gets the whole object, of which only the status
// counts.
absl::Status EditStatus(const Context& ctx, const ObjectApi& api, const Object& seen,
                        const std::function<void(Object&)>& edit);

// Changes the status of `seen` on the server. `edit` gets the status, and only what it changes is
// sent, if anything. Blocks.
//
// `seen` may be stale, as from a cache: after a conflict, or if it seems to need no change,
// `edit` is called again on what the server has. So it undoes no one else's write, and misses none
// of its own. If the object is gone, or another has taken its name,
// nothing is written, and that is a success. It needs the rights to get the object and to patch its
// status.
//
// FailedPrecondition: the kind has no status subresource.
template <MessageType T, std::invocable<decltype(*T().mutable_status())> Edit>
absl::Status EditStatus(const Context& ctx, const Client& client, const T& seen, Edit edit) {
  return EditStatus(ctx, ObjectApi(client, KindOf<T>()), seen,
                    [&edit](Object& object) { edit(*object.As<T>().mutable_status()); });
}

}  // namespace keelson
