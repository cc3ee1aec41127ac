// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/meta/v1/types.pb.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/shared_object.h"

namespace keelson {

// Writes a list piece by piece, so that a long one is never whole in memory. For one thread
// at a time.
class ListEncoder {
 public:
  // `items` are of `kind`.
  ListEncoder(const Kind& kind, Format format, const meta::v1::ListMeta& metadata,
              std::vector<SharedObject> items);

  // Appends whole items until `out` has at least `size` bytes, and returns whether more follow.
  // The errors are those of SharedObject::Encode.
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

}  // namespace keelson
