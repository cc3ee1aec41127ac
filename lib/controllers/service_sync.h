// SPDX-License-Identifier: Apache-2.0
//
// What the controllers of Services have in common.
#pragma once

#include <algorithm>
#include <string>

#include "keelson/controller/cache.h"

namespace keelson::controllers {

// The reverse of ObjectKey::ToString, for a namespaced object.
inline ObjectKey ParseKey(const std::string& text) {
  const std::size_t slash = text.find('/');
  return {text.substr(0, slash), text.substr(slash + 1)};
}

// Null when there is none.
template <ApiType T>
std::shared_ptr<const T> FindCached(const Cache<T>& cache, const ObjectKey& key) {
  return cache.Get(key).value_or(nullptr);
}

inline bool SameEntries(const StringMap& a, const StringMap& b) {
  return a.size() == b.size() && std::all_of(a.begin(), a.end(), [&](const auto& entry) {
           const auto other = b.find(entry.first);
           return other != b.end() && other->second == entry.second;
         });
}

// Keeps the next look at an object from missing the write that returned `version`, and repeating
// it. If the cache is slower than this, the repeat meets a conflict or is tidied up later.
template <ApiType T>
void CatchUp(const Context& ctx, const Cache<T>& cache, const std::string& version) {
  cache.WaitFor(ctx.WithTimeout(absl::Seconds(5)), version).IgnoreError();
}

}  // namespace keelson::controllers
