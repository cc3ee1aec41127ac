// SPDX-License-Identifier: Apache-2.0
//
// Keeps what follows from other objects, such as a role's aggregated rules, with no thread: whoever
// changes those objects does the work.
#pragma once

#include <functional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "keelson/registry/store.h"
#include "keelson/server/resource.h"

namespace keelson {

// Calls `hook` once a write or a deletion may have been stored, before its caller is answered. The
// hook has a context of its own, since the request's time may be up, and runs on many threads at
// once. It takes the place of the definition's `after` hooks.
void RunAfterChanges(const std::function<void(const Context&)>& hook,
                     ResourceDefinition& definition);

// Writes the cluster-scoped objects that `outdated` returns, each with the resourceVersion that it
// rests on, until it returns none. After a conflict it asks again, up to 16 times; by then another
// writer is at work. Errors are those of `outdated`, and of a write that nothing else follows.
absl::Status WriteUntilCurrent(const Context& ctx, Store::Subresource& writer,
                               absl::FunctionRef<absl::StatusOr<std::vector<Object>>()> outdated);

}  // namespace keelson
