// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/base/value.h"

namespace keelson::custom {

// The JSONPath of a printer column: fields (`.a`, `['a']`, `.a\.b`), `*`, `..`, indexes, slices,
// unions, and filters such as `[?(@.type == "Ready")]`. Immutable.
class JsonPath {
 public:
  static constexpr std::size_t kMaxSize = 1024;

  // Nothing for a path that is malformed or too long.
  static std::optional<JsonPath> Parse(std::string_view text);

  // The first match, or null. Gives up after looking at 100,000 values.
  const Value* First(const Value& root) const;
  // Whether it can match outside of an object's spec, status and other content.
  bool ReachesIdentity() const;

 private:
  struct Step;
  // A literal, or if that is null, a path from the item.
  struct Operand {
    std::vector<Step> path;
    Value literal;
  };
  struct Step {
    enum class Type { kField, kAll, kDescend, kSlice, kFilter, kUnion };

    Type type = Type::kField;
    std::string name;
    // kSlice. Negative ones count from the end.
    std::int64_t begin = 0;
    std::optional<std::int64_t> end;
    std::int64_t stride = 1;
    // kFilter. With no comparison, the left side must merely be there.
    Operand left;
    std::string comparison;
    Operand right;
    // kUnion.
    std::vector<Step> choices;
  };
  class Parser;
  class Search;

  std::vector<Step> steps_;
};

}  // namespace keelson::custom
