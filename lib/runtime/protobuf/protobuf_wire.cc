// SPDX-License-Identifier: Apache-2.0
#include "runtime/protobuf/protobuf_wire.h"

#include <climits>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"

namespace keelson::runtime {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

bool WireReader::ReadRareValue(WireField& field) {
  if (field.type == WireType::kStartGroup) return SkipGroup();
  if (field.type != WireType::kFixed32 && field.type != WireType::kFixed64) return false;
  const int size = field.type == WireType::kFixed32 ? 4 : 8;
  if (end_ - at_ < size) return false;
  field.bits = 0;
  for (int i = 0; i < size; ++i) {
    field.bits |= std::uint64_t{static_cast<unsigned char>(*at_++)} << (8 * i);
  }
  return true;
}

bool WireReader::SkipGroup() {
  WireField inner;
  for (int depth = 1; depth > 0;) {
    if (!ReadTag(inner)) return false;
    if (inner.type == WireType::kStartGroup) {
      ++depth;
    } else if (inner.type == WireType::kEndGroup) {
      --depth;
    } else if (!ReadValue(inner)) {
      return false;
    }
  }
  return true;
}

WireField FindWireField(std::string_view message, std::uint32_t number) {
  WireField found;
  WireReader reader(message);
  for (WireField field; reader.Next(field); field = {}) {
    if (field.number == number) found = field;
  }
  return found;
}

std::size_t VarintSize(std::uint64_t value) { return CodedOutputStream::VarintSize64(value); }

void AppendNumberField(std::string& out, std::uint32_t number, WireType type, std::uint64_t bits) {
  AppendTag(out, number, type);
  if (type == WireType::kVarint) return AppendVarint(out, bits);
  const int size = type == WireType::kFixed32 ? 4 : 8;
  for (int i = 0; i < size; ++i) out.push_back(static_cast<char>(bits >> (8 * i)));
}

void AppendBytesField(std::string& out, std::uint32_t number, std::string_view bytes) {
  AppendTag(out, number, WireType::kBytes);
  AppendVarint(out, bytes.size());
  out.append(bytes);
}

std::size_t OpenField(std::string& out, std::uint32_t number) {
  AppendTag(out, number, WireType::kBytes);
  out.push_back('\0');
  return out.size();
}

void CloseField(std::string& out, std::size_t opened) {
  const std::size_t size = out.size() - opened;
  if (size < 0x80) {
    out[opened - 1] = static_cast<char>(size);
    return;
  }
  std::string length;
  AppendVarint(length, size);
  out.replace(opened - 1, 1, length);
}

std::string Serialize(const google::protobuf::Message& message) {
  std::string bytes(message.ByteSizeLong(), '\0');
  {
    google::protobuf::io::ArrayOutputStream array(bytes.data(), static_cast<int>(bytes.size()));
    CodedOutputStream stream(&array);
    stream.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&stream);
  }
  return bytes;
}

bool Parse(std::string_view bytes, google::protobuf::Message& message) {
  if (bytes.size() > INT_MAX) return false;
  CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(kMaxMessageDepth);
  return message.ParsePartialFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

}  // namespace keelson::runtime
