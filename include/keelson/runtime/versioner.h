// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/meta/v1/types.pb.h"

namespace keelson {

// What a store knows about one version of one object, beside its bytes.
struct StorageFacts {
  std::int64_t modified_index = 0;
  std::int64_t creation_index = 0;
  std::optional<absl::Time> expiry;
};

// Copies storage facts into objects and lists, whose stored bytes hold none of them.
//
// This one shows only the modified index, as Kubernetes does. Derive from it to read or show the
// other facts. Called on any thread, perhaps on several at once.
class Versioner {
 public:
  virtual ~Versioner() = default;

  // Sets `resourceVersion` to the modified index in decimal, or to "" for 0.
  virtual void UpdateObject(meta::v1::ObjectMeta& metadata, const StorageFacts& facts) const;

  // Takes out what UpdateObject put in, before an object is stored.
  virtual void PrepareForStorage(meta::v1::ObjectMeta& metadata) const;

  // `index` is the store's at the time of the read, not the highest item's.
  //
  // InternalError: `index` is not positive.
  virtual absl::Status UpdateList(meta::v1::ListMeta& metadata, std::int64_t index,
                                  std::string_view continue_token,
                                  std::optional<std::int64_t> remaining_items) const;

  // The index that a `resourceVersion` stands for; 0 for "".
  //
  // BadRequest: anything but an unsigned decimal number that fits.
  static absl::StatusOr<std::int64_t> Parse(std::string_view resource_version);
};

}  // namespace keelson
