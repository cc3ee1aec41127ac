// SPDX-License-Identifier: Apache-2.0
#include "apiserver/routing/query.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson::apiserver {

const std::string* Query::Find(std::string_view name) const {
  for (const auto& [key, value] : parameters_) {
    if (key == name) return &value;
  }
  return nullptr;
}

std::string_view Query::Text(std::string_view name) const {
  const std::string* value = Find(name);
  return value == nullptr ? std::string_view() : *value;
}

std::vector<std::string_view> Query::All(std::string_view name) const {
  std::vector<std::string_view> values;
  for (const auto& [key, value] : parameters_) {
    if (key == name) values.emplace_back(value);
  }
  return values;
}

std::optional<bool> Query::Flag(std::string_view name) const {
  const std::string* value = Find(name);
  if (value == nullptr) return std::nullopt;
  return *value != "0" && !absl::EqualsIgnoreCase(*value, "false");
}

absl::StatusOr<std::optional<std::int64_t>> Query::Integer(std::string_view name) const {
  const std::string* value = Find(name);
  if (value == nullptr) return std::nullopt;
  std::int64_t number = 0;
  if (!absl::SimpleAtoi(*value, &number)) {
    return BadRequestError(Cat(name, " must be an integer, not ", Quote(*value)));
  }
  return number;
}

}  // namespace keelson::apiserver
