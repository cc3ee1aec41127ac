// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "keelson/cel/datum.h"
#include "keelson/cel/type.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace keelson::cel {

struct Overload;

// What a macro does with the items of its range.
enum class Loop : std::uint8_t {
  kAll,
  kExists,
  kExistsOne,
  kCollect,         // `map`, `filter` and `transformList`.
  kCollectValues,   // `transformMap`.
  kCollectEntries,  // `transformMapEntry`.
  kOptionalMap,     // These two have an optional for their range.
  kOptionalFlatMap,
};

// An expression. The parser makes it, the checker completes it, and the evaluator runs it.
struct Node {
  enum class Kind : std::uint8_t {
    kConstant,
    kName,  // Until the checker makes it one of the next two, or a type's constant.
    kVariable,
    kLocal,
    kSelect,          // `a.name`
    kOptionalSelect,  // `a.?name`
    kHas,             // `has(a.name)`
    kCall,            // Operators and indexing too. A receiver is the first operand.
    kAnd,             // These two have any number of operands.
    kOr,
    kChoice,  // `a ? b : c`
    kList,
    kMap,   // Keys and values in turn.
    kLoop,  // The range, a filter if there is one, and the body.
    kBind,  // The value of its one variable, and the body.
  };

  Kind kind = Kind::kConstant;
  // Where it is in the source, in bytes.
  std::size_t offset = 0;
  std::string name;
  std::vector<Node> operands;
  Datum constant;
  bool has_receiver = false;
  // An item of a list, or a value of a map, that is there only if it is an optional with a value.
  bool if_present = false;
  Loop loop = Loop::kAll;
  std::vector<std::string> loop_variables;
  int height = 1;

  Type type;
  // Of a variable, a local, or a loop's first variable.
  std::size_t slot = 0;
  // Those that the types of a call's operands leave possible.
  std::vector<const Overload*> overloads;
  // A call's regular expression, if that is a constant.
  std::shared_ptr<const re2::RE2> pattern;
  // The call costs nothing at run time.
  bool is_free = false;

  const Node* filter() const { return operands.size() == 3 ? &operands[1] : nullptr; }
};

// The first thing that is wrong with an expression.
struct Problem {
  std::size_t offset = 0;
  std::string message;
};

}  // namespace keelson::cel
