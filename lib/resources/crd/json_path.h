// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/value.h"

namespace keelson::resources {

// The JSONPath of a printer column: fields (`.a`, `['a']`, `.a\.b`), `*`, `..`, indexes, slices,
// and filters such as `[?(@.type == "Ready")]`. Immutable.
class JsonPath {
 public:
  static constexpr std::size_t kMaxSize = 1024;

  // Nothing for a path that is malformed, too long or beyond this subset.
  static std::optional<JsonPath> Parse(std::string_view text);

  // The first match, or null. Gives up after looking at 100,000 values.
  const Value* First(const Value& root) const;
  // Whether it can match outside of an object's spec, status and other content.
  bool ReachesIdentity() const;

 private:
  struct Step {
    enum class Type { kField, kAll, kDescend, kSlice, kFilter };

    Type type = Type::kField;
    std::string name;
    // kSlice. Negative ones count from the end.
    std::int64_t begin = 0;
    std::optional<std::int64_t> end;
    // kFilter. With no comparison, the operand must merely be there.
    std::vector<Step> operand;
    std::string comparison;
    Value literal;
  };
  class Parser;
  class Search;

  std::vector<Step> steps_;
};

}  // namespace keelson::resources
