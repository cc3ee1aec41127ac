// SPDX-License-Identifier: Apache-2.0
//
// Lists and watch streams, put together from objects that are already encoded.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/meta/v1/types.pb.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/shared_object.h"

namespace keelson {

// Writes a list piece by piece, so that a long one is never whole in memory.
class ListEncoder {
 public:
  // `items` are of `kind`.
  ListEncoder(const Kind& kind, Format format, const meta::v1::ListMeta& metadata,
              std::vector<SharedObject> items);

  // Appends whole items until `out` has at least `size` bytes, and returns whether more follow.
  absl::StatusOr<bool> Next(std::string& out, std::size_t size);
};

enum class EventType { kAdded, kModified, kDeleted, kBookmark, kError };

// "ADDED", "MODIFIED", "DELETED", "BOOKMARK" or "ERROR".
std::string_view EventTypeName(EventType type);

// Appends one watch event around `object`, which is encoded in `format`: a line of JSON, a YAML
// document, or a protobuf frame with its length in front.
absl::Status AppendEvent(std::string& out, Format format, EventType type, std::string_view object);

// Splits a watch stream into its events, wherever the reads happen to cut it.
class EventDecoder {
 public:
  struct Event {
    EventType type;
    std::string object;  // Encoded in the stream's format; a Status for kError.
  };

  explicit EventDecoder(Format format, std::size_t max_event_size = 16 << 20);

  void Feed(std::string_view bytes);

  // The next whole event, or nothing until more is fed.
  //
  // BadRequest: the stream is malformed, or an event is too large.
  absl::StatusOr<std::optional<Event>> Next();
};

}  // namespace keelson
