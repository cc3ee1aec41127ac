// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "keelson/base/value.h"
#include "keelson/runtime/encoding.h"

namespace keelson {

// Bounds what a peer's bytes can turn into. `{},` is three bytes, and the Container that it stands
// for is hundreds, so two counts are limited in proportion to the limit on bytes:
//
// - values: scalars, maps and lists;
// - items: the members of lists and maps that are decoded to messages.
//
// The checks come before the decoder and not in it. An object of ordinary size passes by its size
// alone, and what has been stored can always be read.
//
// Every check fails with RequestEntityTooLarge. Malformed input passes, for the decoder to refuse.
// Thread-safe.
class BodyLimits {
 public:
  // The counts are never lower than for 3 MiB.
  explicit BodyLimits(std::size_t max_bytes);

  // For JSON or YAML, before anything makes a tree of it.
  absl::Status CheckValues(std::string_view bytes, Format format) const;

  // After CheckValues, before the bytes are decoded as one `kind` or as a list of them. These
  // count protobuf's values too.
  absl::Status CheckItems(std::string_view bytes, Format format, const Kind& kind) const;
  absl::Status CheckListItems(std::string_view bytes, Format format, const Kind& kind) const;

  // Both counts, of a tree that is about to become a `kind`. It may stay as far past the limits
  // as `before` is, unless that is null.
  absl::Status Check(const Value& value, const Kind& kind, const Object* before) const;

 private:
  std::size_t most_values_;
  std::size_t most_items_;
};

}  // namespace keelson
