// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <array>
#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/v1/envelope.pb.h"
#include "keelson/runtime/wire.h"
#include "runtime/json/json_members.h"
#include "runtime/protobuf/protobuf_wire.h"

namespace keelson {
namespace {

using meta::v1::RawExtension;
using meta::v1::WatchEvent;

constexpr std::array<std::string_view, 5> kEventTypeNames = {"ADDED", "MODIFIED", "DELETED",
                                                             "BOOKMARK", "ERROR"};
constexpr std::size_t kFrameLengthSize = 4;

void AppendYamlEvent(std::string& out, std::string_view type, std::string_view object) {
  out += "---\nobject:\n";
  while (!object.empty()) {
    const std::string_view line = object.substr(0, object.find('\n'));
    Append(out, line.empty() ? "" : "  ", line, "\n");
    object.remove_prefix(std::min(line.size() + 1, object.size()));
  }
  // The end marker tells a reader that the event is whole before the next one starts.
  Append(out, "type: ", type, "\n...\n");
}

absl::Status AppendProtobufEvent(std::string& out, std::string_view type, std::string_view object) {
  const std::size_t extension_size = 1 + runtime::VarintSize(object.size()) + object.size();
  const std::size_t size =
      2 + type.size() + 1 + runtime::VarintSize(extension_size) + extension_size;
  if (size > UINT32_MAX) return InternalError("a watch event is too large for a protobuf frame");
  for (int shift = 24; shift >= 0; shift -= 8) out.push_back(static_cast<char>(size >> shift));
  runtime::AppendBytesField(out, WatchEvent::kTypeFieldNumber, type);
  runtime::AppendTag(out, WatchEvent::kObjectFieldNumber, runtime::WireType::kBytes);
  runtime::AppendVarint(out, extension_size);
  runtime::AppendBytesField(out, RawExtension::kRawFieldNumber, object);
  return absl::OkStatus();
}

std::size_t ProtobufFrameSize(std::string_view bytes) {
  std::size_t size = 0;
  for (const char byte : bytes.substr(0, kFrameLengthSize)) {
    size = size << 8 | static_cast<unsigned char>(byte);
  }
  return kFrameLengthSize + size;
}

// A document ends after a line "...", or before a line "---" that is not its first.
std::size_t ScanYamlFrame(std::string_view bytes, std::size_t& scanned) {
  for (; scanned + 4 < bytes.size(); ++scanned) {
    if (bytes[scanned] != '\n') continue;
    const std::string_view line = bytes.substr(scanned + 1, 4);
    if (line == "...\n") return scanned + 5;
    if (line == "---\n") return scanned + 1;
  }
  return 0;
}

absl::StatusOr<EventDecoder::Event> MakeEvent(std::string_view type, std::string object) {
  const auto* found = std::ranges::find(kEventTypeNames, type);
  if (found == kEventTypeNames.end()) {
    return BadRequestError(Cat("a watch event has the unknown type ", Quote(type.substr(0, 64))));
  }
  if (object.empty()) return BadRequestError("a watch event has no object");
  return EventDecoder::Event{static_cast<EventType>(found - kEventTypeNames.begin()),
                             std::move(object)};
}

absl::StatusOr<EventDecoder::Event> ReadJsonEvent(std::string_view frame) {
  std::string type;
  std::string_view object;
  runtime::JsonMembers members(frame);
  while (members.Next()) {
    if (members.HasKey("type")) type = members.StringValue().value_or("");
    if (members.HasKey("object") && members.value().starts_with('{')) object = members.value();
  }
  if (!members.done()) {
    return BadRequestError(Cat("a watch event is no JSON object: ", Quote(frame.substr(0, 64))));
  }
  return MakeEvent(type, std::string(object));
}

absl::StatusOr<EventDecoder::Event> ReadEvent(std::string_view frame, Format format) {
  if (format == Format::kJson) return ReadJsonEvent(frame);
  if (format == Format::kYaml) {
    const absl::StatusOr<Value> event = ParseYaml(frame);
    if (!event.ok()) return BadRequestError(Cat("in a watch event: ", event.status().message()));
    const Value& object = (*event)["object"];
    return MakeEvent((*event)["type"].as_string(), object.is_map() ? ToYaml(object) : "");
  }
  frame.remove_prefix(kFrameLengthSize);
  const std::string_view object =
      runtime::FindWireField(frame, WatchEvent::kObjectFieldNumber).bytes;
  return MakeEvent(
      runtime::FindWireField(frame, WatchEvent::kTypeFieldNumber).bytes,
      std::string(runtime::FindWireField(object, RawExtension::kRawFieldNumber).bytes));
}

}  // namespace

std::string_view EventTypeName(EventType type) {
  return kEventTypeNames.at(static_cast<std::size_t>(type));
}

absl::Status AppendEvent(std::string& out, Format format, EventType type, std::string_view object) {
  if (format == Format::kProtobuf) return AppendProtobufEvent(out, EventTypeName(type), object);
  if (format == Format::kYaml) {
    AppendYamlEvent(out, EventTypeName(type), object);
  } else {
    Append(out, R"({"type":")", EventTypeName(type), R"(","object":)", object, "}\n");
  }
  return absl::OkStatus();
}

EventDecoder::EventDecoder(Format format, std::size_t max_event_bytes)
    : format_(format), max_event_bytes_(max_event_bytes) {}

void EventDecoder::Feed(std::string_view bytes) {
  if (start_ >= buffer_.size() / 2) buffer_.erase(0, std::exchange(start_, 0));
  buffer_ += bytes;
}

absl::StatusOr<std::optional<EventDecoder::Event>> EventDecoder::Next() {
  if (format_ != Format::kProtobuf) {
    start_ = std::min(buffer_.find_first_not_of(runtime::kJsonSpace, start_), buffer_.size());
  }
  const std::string_view pending = std::string_view(buffer_).substr(start_);
  const std::size_t size = ScanFrame();
  if ((size == 0 ? pending.size() : size) > max_event_bytes_) {
    return WithCode(
        BadRequestError(Cat("a watch event is over the limit of ", max_event_bytes_, " bytes")),
        absl::StatusCode::kResourceExhausted);
  }
  if (size == 0 || size > pending.size()) return std::nullopt;
  KEELSON_ASSIGN_OR_RETURN(Event event, ReadEvent(pending.substr(0, size), format_));
  start_ += size;
  scanned_ = 0;
  depth_ = 0;
  return event;
}

std::size_t EventDecoder::ScanFrame() {
  const std::string_view bytes = std::string_view(buffer_).substr(start_);
  if (format_ == Format::kYaml) return ScanYamlFrame(bytes, scanned_);
  if (format_ == Format::kProtobuf) {
    return bytes.size() < kFrameLengthSize ? 0 : ProtobufFrameSize(bytes);
  }
  if (!bytes.starts_with('{')) return bytes.size();
  for (; scanned_ < bytes.size(); ++scanned_) {
    const char c = bytes[scanned_];
    if (in_string_) {
      if (c == '\\') ++scanned_;
      in_string_ = c != '"';
    } else if (c == '"') {
      in_string_ = true;
    } else if (c == '{') {
      ++depth_;
    } else if (c == '}') {
      if (depth_ == 1) return scanned_ + 1;
      --depth_;
    }
  }
  return 0;
}

}  // namespace keelson
