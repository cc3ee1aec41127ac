// SPDX-License-Identifier: Apache-2.0
#include "http/server/request_limits.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace keelson::http {

Refusal LongTargetRefusal(const ListenerLimits& limits) {
  return {414, Cat("the URL is longer than the limit of ", limits.max_target_bytes, " bytes")};
}

Refusal SlowRequestRefusal(const ListenerLimits& limits) {
  return {408,
          Cat("the request did not arrive within ", absl::FormatDuration(limits.read_timeout))};
}

std::optional<Refusal> CheckBodySize(const ListenerLimits& limits, std::uint64_t size) {
  if (size <= limits.max_body_bytes) return std::nullopt;
  return Refusal{413, Cat("Request entity too large: limit is ", limits.max_body_bytes)};
}

std::optional<Refusal> BufferCharge::RaiseTo(std::size_t size) {
  if (size <= std::max(charged_, free_bytes_)) return std::nullopt;
  const std::size_t more = size - std::exchange(charged_, size);
  if ((total_ += more) <= most_) return std::nullopt;
  return Refusal{429, "too many large requests are being received; try again later"};
}

}  // namespace keelson::http
