// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "keelson/patch/patch.h"

namespace keelson::patch {

// Sets aside the top-level fields of an object that a patch cannot reach, and its `managedFields`.
// They are most of the object as a rule, and are so spared the way to JSON and back.
class Scope {
 public:
  // `whole` must outlive it.
  Scope(const Object& whole, PatchType type, const Value& patch);

  // What to apply the patch to.
  const Object& part() const { return part_.empty() ? whole_ : part_; }
  // Adds what was set aside to the patched part.
  absl::Status Restore(Object& patched) const;

 private:
  // Returns the rest of the metadata.
  std::string SetOwnersAside(std::uint32_t number, std::string_view metadata);

  const Object& whole_;
  Object part_;
  std::vector<const google::protobuf::FieldDescriptor*> fields_aside_;
  std::string bytes_aside_;
};

}  // namespace keelson::patch
