// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <string_view>

namespace keelson::apiserver {

// Walks a path's segments. One slash at the end is no segment.
class Segments {
 public:
  explicit Segments(std::string_view path) : rest_(path) {
    if (rest_.ends_with('/')) rest_.remove_suffix(1);
  }

  bool done() const { return rest_.empty(); }
  std::string_view Peek() const { return done() ? rest_ : rest_.substr(1, rest_.find('/', 1) - 1); }
  std::string_view Take() {
    const std::string_view segment = Peek();
    rest_.remove_prefix(std::min(rest_.size(), segment.size() + 1));
    return segment;
  }

 private:
  std::string_view rest_;  // Starts with a slash.
};

}  // namespace keelson::apiserver
