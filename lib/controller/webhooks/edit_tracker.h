// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "keelson/base/value.h"
#include "keelson/runtime/object.h"

namespace keelson::webhooks {

// Carries the edits of a decoded object back to the JSON that it came from, which has more: fields
// that the type does not know, and its own spelling of zeros and amounts.
//
// A merge of the three JSON forms would have to guess which item of a list became which. So each
// message that was sent with more than it shows is tagged, and says where it came from.
class EditTracker {
 public:
  // `object` was decoded from `sent`. Both must outlive this.
  EditTracker(const Value& sent, Object& object);
  EditTracker(const EditTracker&) = delete;
  EditTracker& operator=(const EditTracker&) = delete;

  // What was sent, with the changes that have been made to the object since.
  Value Edited() const;

 private:
  // One part of the object: as it was sent, and as its message showed it before any edit.
  struct Origin {
    const Value* sent;
    const Value* shown;
  };

  void Tag(google::protobuf::Message& message, Origin origin);
  // Null if the edited part names none.
  const Origin* OriginOf(const Value& edited) const;

  Value Merge(Origin origin, const Value& edited) const;
  Value MergeMembers(Origin origin, const Value& edited) const;
  Value MergeItems(Origin origin, const Value::Array& edited) const;

  const Value& sent_;
  Object& object_;
  const Value shown_;
  const Value none_;
  std::vector<Origin> origins_;  // By tag.
};

}  // namespace keelson::webhooks
