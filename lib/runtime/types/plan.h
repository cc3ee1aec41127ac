// SPDX-License-Identifier: Apache-2.0
//
// What the codecs need to know of a message type, worked out once from its descriptor.
//
// The codecs never touch a message's fields. Its generated code turns it into protobuf bytes or
// back, and they translate between those bytes and the Kubernetes form. That spares them
// reflection, which costs a call per field, set or not, and keeps a second copy of every map read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "google/protobuf/descriptor.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/options.pb.h"
#include "runtime/protobuf/protobuf_wire.h"

namespace keelson::runtime {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using FieldRules = api::FieldOptions;

// What a message looks like in JSON.
enum class Form : std::uint8_t {
  // As in api::TypeOptions. A Struct and a ListValue of protobuf's are each a kList.
  kObject,
  kTime,
  kMicroTime,
  kDuration,
  kQuantity,
  kIntOrString,
  kRawJson,
  kList,
  kUnion,
  // Protobuf's well-known types. The first three, and a ListValue, are also read from the object of
  // their fields, which is how a store may hold them.
  kTimestamp,  // RFC 3339, to the nanosecond.
  kSeconds,    // A Duration: "1.5s".
  kWrapper,    // The scalar in its only field.
  kValue,      // Any JSON.
};

struct MessagePlan;

struct FieldPlan {
  enum class Shape : std::uint8_t { kSingle, kList, kMap };

  // Whether the field can be written with this wire type.
  bool Accepts(WireType written) const {
    return written == wire || (shape == Shape::kList && written == WireType::kBytes);
  }
  // The value of a map's entries.
  const FieldPlan& map_value() const;
  // That, or else the field itself.
  const FieldPlan& element() const { return shape == Shape::kMap ? map_value() : *this; }
  // Whether null is a value of it, where for any other field it means unset.
  bool HoldsNull() const;
  // Whether it is a list or a map of messages.
  bool HasMessageItems() const {
    return shape == Shape::kMap ? map_value().message != nullptr
                                : shape == Shape::kList && message != nullptr;
  }

  const FieldDescriptor* descriptor = nullptr;
  // Of a map: its entry.
  const MessagePlan* message = nullptr;
  std::uint32_t number = 0;
  FieldDescriptor::Type type = FieldDescriptor::TYPE_INT32;
  WireType wire = WireType::kVarint;
  Shape shape = Shape::kSingle;
  FieldRules::Json json = FieldRules::OPTIONAL;
  // Whether unset is the same as zero.
  bool plain = false;
  const google::protobuf::OneofDescriptor* oneof = nullptr;
  std::string name;
  // `"name":`.
  std::string json_key;
  // What Kubernetes writes for the field when it is unset, tag included.
  std::string unset_bytes;
};

// One key of a message's JSON object.
struct MemberPlan {
  // Null for `kind` and `apiVersion`.
  const FieldPlan* field = nullptr;
  // The numbers of the inline fields that hold it, outermost first.
  std::vector<std::uint32_t> within;
  // Counts the members of one message from 0.
  std::size_t index = 0;
};

struct MessagePlan {
  // Null unless `written` is a known field.
  const FieldPlan* Find(const WireField& written) const {
    const FieldPlan* field =
        written.number < by_number.size() ? by_number[written.number] : Search(written.number);
    return field != nullptr && field->Accepts(written.type) ? field : nullptr;
  }
  const FieldPlan* Search(std::uint32_t number) const;
  // A union's bool that has no unset state, which is true whenever another member is set; or null.
  const FieldPlan* UnionFlag() const;

  const Descriptor* descriptor = nullptr;
  Form form = Form::kObject;
  // Empty unless the message is a kind.
  GroupVersionKind gvk;
  // Null unless the message has an ObjectMeta of that name.
  const FieldDescriptor* metadata = nullptr;
  // Null unless the message is a list kind.
  const FieldPlan* items = nullptr;

  // In JSON's order. Leaves out the fields that have no JSON form.
  std::vector<FieldPlan> fields;
  // Indexed by the low field numbers.
  std::vector<const FieldPlan*> by_number;
  // Those that have `unset_bytes`, in the order of their numbers.
  std::vector<const FieldPlan*> always_written;
  // What Kubernetes writes for the zero message.
  std::string zero_bytes;
  absl::flat_hash_map<std::string_view, MemberPlan> members;
};

inline const FieldPlan& FieldPlan::map_value() const { return message->fields[1]; }
inline bool FieldPlan::HoldsNull() const {
  return shape == Shape::kSingle && message != nullptr && message->form == Form::kValue;
}

// Lives as long as the process. Takes no lock once the plan exists.
const MessagePlan& PlanOf(const Descriptor& descriptor);

// False for groups, and for maps whose keys are not strings.
bool HasJsonForm(const FieldDescriptor& field);

}  // namespace keelson::runtime
