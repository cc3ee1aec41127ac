// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "keelson/service/environment.h"

namespace keelson::service {

// A few lines such as A=$(A)$(A) would otherwise take all memory.
inline constexpr std::size_t kMaxEnvironmentBytes = 8 << 20;

// Variables in order of first declaration, each with its last value.
class Variables {
 public:
  Variables() = default;
  explicit Variables(const Environment& initial);

  void Set(const std::string& name, std::string value);
  const std::string* Find(const std::string& name) const;
  Environment Take() && { return std::move(ordered_); }

 private:
  Environment ordered_;
  absl::flat_hash_map<std::string, std::size_t> positions_;
};

absl::Status EnvironmentTooLarge();

// As ExpandVariables, with the names that `variables` lacks looked for in `fallback`.
absl::StatusOr<std::string> Expand(std::string_view text, const Variables& variables,
                                   const Variables& fallback);

}  // namespace keelson::service
