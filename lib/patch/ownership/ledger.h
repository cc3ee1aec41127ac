// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/meta/v1/types.pb.h"
#include "keelson/runtime/kind.h"
#include "patch/ownership/field_set.h"

namespace keelson::ownership {

using Entry = meta::v1::ManagedFieldsEntry;
using Entries = google::protobuf::RepeatedPtrField<Entry>;

inline constexpr char kApply[] = "Apply";
inline constexpr char kUpdate[] = "Update";

// An entry with no fields and no time.
Entry MakeEntry(const std::string& manager, const char* operation, const std::string& api_version,
                const std::string& subresource);

// One entry of `managedFields`. Its set is parsed only if asked for, and written only if replaced.
class Owner {
 public:
  explicit Owner(Entry entry) : entry_(std::move(entry)) {}

  const Entry& entry() const { return entry_; }
  Entry& mutable_entry() { return entry_; }
  bool applies() const { return entry_.operation() == kApply; }

  // Empty if the entry's is malformed.
  const FieldSet& fields();
  void set_fields(FieldSet fields);
  // Its fields that have one of `marks` in `paths`.
  FieldSet FieldsAmong(const FieldSet& paths, Marks marks);
  // Gives up every path in `paths`.
  void Release(const FieldSet& paths);

 private:
  friend class Ledger;

  Entry entry_;
  std::optional<FieldSet> fields_;
  bool replaced_ = false;
};

// The `managedFields` of one object, during one write.
class Ledger {
 public:
  Ledger() = default;
  // Of entries that were stored. Empty if one is malformed.
  explicit Ledger(const Entries& stored);
  // Of entries from a client, which are checked in full. Nothing if one is malformed.
  static std::optional<Ledger> FromClient(const Entries& sent);

  std::vector<Owner>& owners() { return owners_; }

  // The owner that `identity` names, or null. An applier is the same one in every version.
  Owner* Find(const Entry& identity);
  // Likewise, but added when absent, which invalidates references to the others.
  Owner& Ensure(const Entry& identity);

  // Where a CRD has made a field atomic, whoever owned a part of it now owns it whole.
  void FollowSchema(const Kind& kind);
  // Merges the oldest Update entries of each version until ten are left.
  void CapUpdaters();

  // Sorted as Kubernetes sorts them, and without the owners of nothing.
  Entries Finish() &&;

 private:
  std::vector<Owner> owners_;
};

}  // namespace keelson::ownership
