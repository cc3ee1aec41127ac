// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace keelson::controllers {

// Completion indexes. It takes room for each run of them, since a Job may have billions.
class IndexSet {
 public:
  IndexSet() = default;
  // Reads "1,3-5", but for what is malformed or not below `limit`.
  IndexSet(std::string_view text, std::int32_t limit);

  void Add(std::int32_t index) { Add(index, index); }
  void Add(const IndexSet& others);

  bool Has(std::int32_t index) const { return FirstAbsent(index) != index; }
  // The least that it lacks, from `index` on.
  std::int32_t FirstAbsent(std::int32_t index) const;
  std::int32_t Count() const;
  std::string ToString() const;

 private:
  void Add(std::int32_t first, std::int32_t last);

  // From the first of each run to its last. No two touch.
  std::map<std::int32_t, std::int32_t> runs_;
};

}  // namespace keelson::controllers
