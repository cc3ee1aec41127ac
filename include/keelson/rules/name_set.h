// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <set>
#include <string_view>

namespace keelson::rules {

// A set of views, which must outlive it. Allocates only once it holds more than most objects need.
class NameSet {
 public:
  // Returns whether the name is new.
  bool Insert(std::string_view name) {
    if (Contains(name)) return false;
    if (size_ < first_.size()) {
      first_[size_++] = name;
    } else {
      rest_.insert(name);
    }
    return true;
  }

  bool Contains(std::string_view name) const {
    return std::count(first_.data(), first_.data() + size_, name) > 0 || rest_.contains(name);
  }

 private:
  std::array<std::string_view, 16> first_;
  std::size_t size_ = 0;
  std::set<std::string_view> rest_;
};

}  // namespace keelson::rules
