// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "registry/stored_kind.h"

namespace keelson::registry {

// An object's selectable fields and labels, packed into one string; and whether it is being
// deleted.
class Attributes {
 public:
  Attributes() = default;
  // Runs the fields' hooks.
  Attributes(const Object& object, std::span<const rest::SelectableField> fields);

  // By its place in the strategy.
  std::string_view field(std::size_t index) const { return Piece(index); }
  std::optional<std::string_view> label(std::string_view key) const;

  bool deleting() const { return deleting_; }

  // A Bloom filter of the labels, by which a scan passes over most objects without reading their
  // text: an object has a label only if label_bits() has all of its LabelBits.
  static std::uint64_t LabelBits(std::string_view key, std::string_view value);
  std::uint64_t label_bits() const { return label_bits_; }

 private:
  std::string_view Piece(std::size_t index) const;

  std::uint64_t label_bits_ = 0;
  // The fields' values, then each label's key and value, in order of key.
  std::string text_;
  std::vector<std::uint32_t> ends_;
  std::uint32_t field_count_ = 0;
  bool deleting_ = false;
};

// One version of one object, as all its readers share it. Thread-safe.
class Entry {
 public:
  Entry(const StoredKind& stored, RecordPtr record);

  const RecordPtr& record() const { return record_; }
  const SharedObject& object() const { return object_; }

  // Null until the object has been seen decoded, which also proves that it can be.
  const Attributes* attributes() const { return known_ ? &attributes_ : nullptr; }
  void Learn(Attributes attributes) const;

  // Decodes the object, and learns its attributes on the way. Runs hooks.
  absl::StatusOr<Object> Unpack(const StoredKind& stored) const;
  // Makes attributes() known, by Unpack if it must.
  absl::Status Examine(const StoredKind& stored) const;

 private:
  const RecordPtr record_;
  const SharedObject object_;
  mutable std::once_flag learning_;
  mutable std::atomic<bool> known_ = false;
  mutable Attributes attributes_;
};
using EntryPtr = std::shared_ptr<const Entry>;

// One change to one object, as all its watchers share it. Thread-safe.
class Transition {
 public:
  Transition(Revision revision, EntryPtr before, EntryPtr after);

  Revision revision() const { return revision_; }
  const Entry* before() const { return before_.get(); }  // Null for a creation.
  const Entry* after() const { return after_.get(); }    // Null for a deletion.

  // The old state under this change's version, which a DELETED event carries.
  const SharedObject& Departed(const StoredKind& stored) const;

 private:
  const Revision revision_;
  const EntryPtr before_;
  const EntryPtr after_;
  mutable std::once_flag departing_;
  mutable SharedObject departed_;
};
using TransitionPtr = std::shared_ptr<const Transition>;

}  // namespace keelson::registry
