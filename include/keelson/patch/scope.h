// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "keelson/patch/patch.h"

namespace keelson {

// Makes a small patch of a large object cheap. It sets aside the top-level fields that the patch
// cannot reach, and `managedFields`, which are so spared the way to JSON and back:
//
//   const PatchScope scope(pod, type, patch);
//   KEELSON_ASSIGN_OR_RETURN(Object patched, Patch(scope.part(), type, patch));
//   KEELSON_RETURN_IF_ERROR(scope.Restore(patched));
//
// The result is that of patching the whole. Nothing is set aside of an Unstructured, or for a JSON
// patch. Immutable, and so thread-safe.
class PatchScope {
 public:
  // `whole` must outlive it.
  PatchScope(const Object& whole, PatchType type, const Value& patch);

  // What to apply the patch to.
  const Object& part() const { return part_.empty() ? whole_ : part_; }
  // Adds what was set aside to the patched part, which must still be of the same type.
  absl::Status Restore(Object& patched) const;

 private:
  // Returns the rest of the metadata.
  std::string SetOwnersAside(std::uint32_t number, std::string_view metadata);

  const Object& whole_;
  Object part_;
  std::vector<const google::protobuf::FieldDescriptor*> fields_aside_;
  std::string bytes_aside_;
};

}  // namespace keelson
