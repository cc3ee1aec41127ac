// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/tag.h"

#include "google/protobuf/unknown_field_set.h"
#include "runtime/protobuf/empty_mark.h"

namespace keelson {
namespace {

// A tag is the mark of an empty field that no message can have: field numbers end below this.
constexpr std::uint64_t kFirstTagMark = std::uint64_t{1} << 29;

}  // namespace

void AddTag(google::protobuf::Message& message, std::uint32_t tag) {
  message.GetReflection()->MutableUnknownFields(&message)->AddVarint(runtime::kGivenEmptyMark,
                                                                     kFirstTagMark + tag);
}

std::optional<std::uint32_t> TagOf(const google::protobuf::Message& message) {
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    const google::protobuf::UnknownField& field = unknown.field(i);
    if (field.number() == static_cast<int>(runtime::kGivenEmptyMark) &&
        field.type() == google::protobuf::UnknownField::TYPE_VARINT &&
        field.varint() >= kFirstTagMark) {
      return static_cast<std::uint32_t>(field.varint() - kFirstTagMark);
    }
  }
  return std::nullopt;
}

}  // namespace keelson
