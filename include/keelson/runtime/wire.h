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

 private:
  absl::Status AppendHead(std::string& out) const;
  absl::Status AppendItem(std::string& out) const;
  void AppendTail(std::string& out) const;

  Format format_;
  GroupVersionKind list_gvk_;
  meta::v1::ListMeta metadata_;
  std::vector<SharedObject> items_;
  bool unstructured_;
  // How an item's JSON starts, when that is to be left out.
  std::string item_type_;
  std::size_t next_ = 0;
  bool started_ = false;
  bool finished_ = false;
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
  // BadRequest: the stream is malformed, or an event is too large. Later calls fail likewise.
  absl::StatusOr<std::optional<Event>> Next();

 private:
  // The size of the frame at `start_`, or 0 while that is not known.
  std::size_t ScanFrame();

  Format format_;
  std::size_t max_event_size_;
  std::string buffer_;
  std::size_t start_ = 0;
  // How far the frame has been scanned, and the state there, so that no byte is scanned twice.
  std::size_t scanned_ = 0;
  int depth_ = 0;
  bool in_string_ = false;
};

}  // namespace keelson
