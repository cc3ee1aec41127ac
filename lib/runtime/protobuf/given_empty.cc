// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/given_empty.h"

#include <utility>

#include "google/protobuf/unknown_field_set.h"
#include "runtime/protobuf/empty_mark.h"
#include "runtime/protobuf/protobuf_wire.h"

namespace keelson::runtime {

bool WasGivenEmpty(const google::protobuf::Message& message, int field_number) {
  using google::protobuf::UnknownField;
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    const UnknownField& mark = unknown.field(i);
    if (std::cmp_equal(mark.number(), kGivenEmptyMark) &&
        mark.type() == UnknownField::TYPE_VARINT && std::cmp_equal(mark.varint(), field_number)) {
      return true;
    }
  }
  return false;
}

void MarkGivenEmpty(google::protobuf::Message& message, int field_number) {
  message.GetReflection()->MutableUnknownFields(&message)->AddVarint(
      kGivenEmptyMark, static_cast<std::uint64_t>(field_number));
}

bool WasGivenEmpty(std::string_view message, std::uint32_t field_number) {
  WireReader reader(message);
  for (WireField written; reader.Next(written); written = {}) {
    if (written.number == kGivenEmptyMark && written.bits == field_number) return true;
  }
  return false;
}

void AppendGivenEmpty(std::string& message, std::uint32_t field_number) {
  AppendNumberField(message, kGivenEmptyMark, WireType::kVarint, field_number);
}

}  // namespace keelson::runtime
