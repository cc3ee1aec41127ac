// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace keelson::apiserver {

// A URL's parameters, read by Kubernetes' rules. Of one that is given twice, the first counts.
class Query {
 public:
  using Parameters = std::vector<std::pair<std::string, std::string>>;

  Query() = default;
  explicit Query(Parameters parameters) : parameters_(std::move(parameters)) {}

  // Null when absent.
  const std::string* Find(std::string_view name) const;
  // Empty when absent.
  std::string_view Text(std::string_view name) const;
  std::vector<std::string_view> All(std::string_view name) const;
  // Any value but "0" and "false" is true, the empty one too.
  std::optional<bool> Flag(std::string_view name) const;
  // BadRequest: not a 64-bit integer.
  absl::StatusOr<std::optional<std::int64_t>> Integer(std::string_view name) const;

 private:
  Parameters parameters_;
};

}  // namespace keelson::apiserver
