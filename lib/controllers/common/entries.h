// SPDX-License-Identifier: Apache-2.0
//
// Reading labels and annotations.
#pragma once

#include <string>
#include <string_view>

#include "keelson/meta/selector.h"
#include "keelson/runtime/object.h"

namespace keelson::controllers {

// Null when absent.
inline const std::string* EntryOf(const StringMap& entries, const std::string& key) {
  const auto found = entries.find(key);
  return found == entries.end() ? nullptr : &found->second;
}

// Empty when absent.
inline std::string_view LabelOf(const ObjectMeta& metadata, const std::string& key) {
  const std::string* value = EntryOf(metadata.labels(), key);
  return value == nullptr ? std::string_view() : *value;
}

}  // namespace keelson::controllers
