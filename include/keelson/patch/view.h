// SPDX-License-Identifier: Apache-2.0
//
// Writes through a lossy view, such as an older version of a kind, that never erase what the view
// cannot show. Thread-safe.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/schema.h"
#include "keelson/runtime/scheme.h"

namespace keelson {

struct ViewMergeOptions {
  // What identifies the items of a list, where the schema says nothing or something else. By the
  // list's JSON path, with no indexes: {"spec.containers.ports", {"name"}}.
  std::map<std::string, std::vector<std::string>, std::less<>> list_keys;
  // The paths of objects that the view does not have, though it shows some of their fields
  // elsewhere. A client cannot remove such an object, only those fields.
  std::set<std::string, std::less<>> dissolved;
};

// `stored`, changed only where `sent` differs from `shown`. All three have the stored version's
// `schema`: `shown` is `stored` converted to the view and back, and `sent` is what a client wrote.
//
// Objects and maps merge by member, and lists that have keys by item; items with equal keys pair up
// in order. Any other list is replaced if it differs. An object that `sent` removes goes with all
// that it hides, but a map or a keyed list keeps its hidden members.
Value MergeFromView(const Value& stored, const Value& shown, const Value& sent,
                    const Schema& schema, const ViewMergeOptions& options = {});

// The object that results when `sent` replaces `stored`, which is in another version: the merge
// above, with `sent` and the view both given the defaults of their version and converted by
// `scheme`. It has yet to get the stored version's defaults.
//
// The errors are those of Scheme::Convert.
absl::StatusOr<Object> MergeFromView(const Scheme& scheme, const Object& stored, Object sent,
                                     const ViewMergeOptions& options = {});

}  // namespace keelson
