// SPDX-License-Identifier: Apache-2.0
//
// Watch streams, to and from objects that are already encoded.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/runtime/encoding.h"

namespace keelson {

enum class EventType { kAdded, kModified, kDeleted, kBookmark, kError };

// "ADDED", "MODIFIED", "DELETED", "BOOKMARK" or "ERROR".
std::string_view EventTypeName(EventType type);

// Appends one watch event around `object`, which is encoded in `format`: a line of JSON, a YAML
// document, or a protobuf frame with its length in front.
absl::Status AppendEvent(std::string& out, Format format, EventType type, std::string_view object);

// Splits a watch stream into its events, wherever the reads happen to cut it. For one thread at a
// time.
class EventDecoder {
 public:
  struct Event {
    EventType type;
    std::string object;  // Encoded in the stream's format; a Status for kError.
  };

  explicit EventDecoder(Format format, std::size_t max_event_bytes = 16 << 20);

  void Feed(std::string_view bytes);

  // The next whole event, or nothing until more is fed.
  //
  // BadRequest: the stream is malformed, or an event is too large. Later calls fail likewise.
  absl::StatusOr<std::optional<Event>> Next();

 private:
  // The size of the frame at `start_`, or 0 while that is not known.
  std::size_t ScanFrame();

  Format format_;
  std::size_t max_event_bytes_;
  std::string buffer_;
  std::size_t start_ = 0;
  // How far the frame has been scanned, and the state there, so that no byte is scanned twice.
  std::size_t scanned_ = 0;
  int depth_ = 0;
  bool in_string_ = false;
};

}  // namespace keelson
