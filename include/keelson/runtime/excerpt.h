// SPDX-License-Identifier: Apache-2.0
//
// Parts of an object, for work on its JSON form. Most writes touch one of metadata, spec and
// status, and to make a tree of the others, and of `managedFields`, would be most of their cost.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "keelson/base/value.h"
#include "keelson/runtime/object.h"

namespace keelson {

// An object with some of its top-level fields set aside, as protobuf bytes, until the rest has been
// edited. Of an Unstructured, or an object that keeps its JSON, none is. `whole` must outlive it.
// Thread-safe.
class Excerpt {
 public:
  enum class ManagedFields { kKeep, kSetAside };

  // Sets nothing aside.
  explicit Excerpt(const Object& whole) : whole_(whole) {}
  // Keeps the fields whose JSON names are `wanted`, and also the metadata, inline fields and the
  // members of a oneof.
  Excerpt(const Object& whole, absl::FunctionRef<bool(std::string_view)> wanted,
          ManagedFields managed_fields);

  const Object& part() const { return part_.empty() ? whole_ : part_; }
  // Adds what was set aside to an edited copy of the part, which must still be of the same type.
  absl::Status Restore(Object& edited) const;

 private:
  // Returns the rest of the metadata.
  std::string SetOwnersAside(std::uint32_t number, std::string_view metadata);

  const Object& whole_;
  Object part_;
  std::vector<const google::protobuf::FieldDescriptor*> fields_aside_;
  std::string bytes_aside_;
};

// The JSON form, without `managedFields`.
Value ContentOf(const Object& object);

// That of two objects of one type, for comparing them: it may lack `kind`, `apiVersion` and the
// top-level fields in which they agree. A null `before` is the empty object.
std::pair<Value, Value> ContentsToCompare(const Object* before, const Object& after);

}  // namespace keelson
