// SPDX-License-Identifier: Apache-2.0
//
// Protobuf's wire format, field by field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "google/protobuf/message.h"
#include "keelson/base/json.h"

namespace keelson::runtime {

// Enough for any JSON that is accepted: unions and inline fields nest messages but not JSON.
inline constexpr int kMaxMessageDepth = 3 * kMaxNestingDepth;

enum class WireType : std::uint8_t {
  kVarint = 0,
  kFixed64 = 1,
  kBytes = 2,
  kStartGroup = 3,
  kEndGroup = 4,
  kFixed32 = 5,
};

struct WireField {
  std::uint32_t number = 0;
  WireType type = WireType::kVarint;
  std::uint64_t bits = 0;  // Of a number.
  std::string_view bytes;  // Of kBytes.
  std::string_view whole;  // With the tag.
};

class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  // False at the end, or at a malformed field.
  bool Next(WireField& field) {
    if (at_ == end_) return false;
    const char* begin = at_;
    if (!ReadTag(field) || !ReadValue(field)) {
      at_ = begin;
      return false;
    }
    field.whole = {begin, static_cast<std::size_t>(at_ - begin)};
    return true;
  }

  // A value of `field.type` that has no tag, as in a packed list.
  bool ReadValue(WireField& field) {
    if (field.type == WireType::kVarint) return ReadVarint(field.bits);
    if (field.type != WireType::kBytes) return ReadRareValue(field);
    std::uint64_t size = 0;
    if (!ReadVarint(size) || size > static_cast<std::uint64_t>(end_ - at_)) return false;
    field.bytes = {at_, static_cast<std::size_t>(size)};
    at_ += size;
    return true;
  }

  // Whether everything was read.
  bool done() const { return at_ == end_; }

 private:
  bool ReadTag(WireField& field) {
    std::uint64_t tag = 0;
    if (!ReadVarint(tag) || tag < 8 || tag > UINT32_MAX) return false;
    field.number = static_cast<std::uint32_t>(tag >> 3);
    field.type = static_cast<WireType>(tag & 7);
    return true;
  }

  bool ReadVarint(std::uint64_t& value) {
    value = 0;
    for (int shift = 0; shift < 64 && at_ != end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*at_++);
      value |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return true;
    }
    return false;
  }

  bool ReadRareValue(WireField& field);
  bool SkipGroup();

  const char* at_;
  const char* end_;
};

// The last field with this number; a zero value when there is none.
WireField FindWireField(std::string_view message, std::uint32_t number);

inline void AppendVarint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

inline void AppendTag(std::string& out, std::uint32_t number, WireType type) {
  AppendVarint(out, number << 3 | static_cast<std::uint32_t>(type));
}

// How sint32 and sint64 are written.
inline std::uint64_t ToZigZag(std::int64_t number) {
  return static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
}
inline std::int64_t FromZigZag(std::uint64_t bits) {
  return static_cast<std::int64_t>(bits >> 1 ^ (0 - (bits & 1)));
}

std::size_t VarintSize(std::uint64_t value);

void AppendNumberField(std::string& out, std::uint32_t number, WireType type, std::uint64_t bits);
void AppendBytesField(std::string& out, std::uint32_t number, std::string_view bytes);

// Around a field whose length is not known beforehand: pass what the first returns to the second.
std::size_t OpenField(std::string& out, std::uint32_t number);
void CloseField(std::string& out, std::size_t opened);

// Known fields in the order of their numbers, maps sorted by key, then the unknown fields.
std::string Serialize(const google::protobuf::Message& message);

// Replaces what `message` held. Required fields may be missing.
bool Parse(std::string_view bytes, google::protobuf::Message& message);

}  // namespace keelson::runtime
