// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/versioner.h"

#include <charconv>
#include <string>

#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson {

void Versioner::UpdateObject(meta::v1::ObjectMeta& metadata, const StorageFacts& facts) const {
  metadata.set_resource_version(facts.modified_index == 0 ? "" : Cat(facts.modified_index));
}

void Versioner::PrepareForStorage(meta::v1::ObjectMeta& metadata) const {
  metadata.clear_resource_version();
  metadata.clear_self_link();
}

absl::Status Versioner::UpdateList(meta::v1::ListMeta& metadata, std::int64_t index,
                                   std::string_view continue_token,
                                   std::optional<std::int64_t> remaining_items) const {
  if (index <= 0) return InternalError(Cat("illegal resource version from storage: ", index));
  metadata.set_resource_version(Cat(index));
  metadata.set_continue_(std::string(continue_token));
  metadata.clear_remaining_item_count();
  if (remaining_items) metadata.set_remaining_item_count(*remaining_items);
  return absl::OkStatus();
}

absl::StatusOr<std::int64_t> Versioner::Parse(std::string_view resource_version) {
  if (resource_version.empty()) return 0;
  std::int64_t index = 0;
  const char* end = resource_version.data() + resource_version.size();
  const auto [stop, error] = std::from_chars(resource_version.data(), end, index);
  if (error != std::errc() || stop != end || resource_version.front() == '-') {
    return BadRequestError(Cat("invalid resource version ", Quote(resource_version),
                               ": must be an unsigned decimal number"));
  }
  return index;
}

}  // namespace keelson
