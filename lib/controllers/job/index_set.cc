// SPDX-License-Identifier: Apache-2.0
#include "controllers/job/index_set.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/numbers.h"
#include "base/strings.h"

namespace keelson::controllers {

IndexSet::IndexSet(std::string_view text, std::int32_t limit) {
  while (!text.empty()) {
    const std::string_view run = text.substr(0, text.find(','));
    text.remove_prefix(std::min(run.size() + 1, text.size()));
    const std::size_t dash = run.find('-');
    std::int32_t first = 0;
    std::int32_t last = 0;
    if (absl::SimpleAtoi(ToAbsl(run.substr(0, dash)), &first) &&
        absl::SimpleAtoi(ToAbsl(dash == std::string_view::npos ? run : run.substr(dash + 1)),
                         &last) &&
        first <= last && first < limit) {
      Add(first, std::min(last, limit - 1));
    }
  }
}

void IndexSet::Add(const IndexSet& others) {
  for (const auto& [first, last] : others.runs_) Add(first, last);
}

void IndexSet::Add(std::int32_t first, std::int32_t last) {
  auto run = runs_.upper_bound(first);
  if (run != runs_.begin() && std::prev(run)->second >= first - 1) --run;
  while (run != runs_.end() && run->first - 1 <= last) {
    first = std::min(first, run->first);
    last = std::max(last, run->second);
    run = runs_.erase(run);
  }
  runs_[first] = last;
}

std::int32_t IndexSet::FirstAbsent(std::int32_t index) const {
  const auto after = runs_.upper_bound(index);
  return after == runs_.begin() ? index : std::max(index, std::prev(after)->second + 1);
}

std::int32_t IndexSet::Count() const {
  std::int32_t count = 0;
  for (const auto& [first, last] : runs_) count += last - first + 1;
  return count;
}

std::string IndexSet::ToString() const {
  std::string text;
  for (const auto& [first, last] : runs_) {
    Append(text, text.empty() ? "" : ",", first);
    if (last > first) Append(text, last == first + 1 ? "," : "-", last);
  }
  return text;
}

}  // namespace keelson::controllers
