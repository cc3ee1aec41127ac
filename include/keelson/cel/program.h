// SPDX-License-Identifier: Apache-2.0
//
// The Common Expression Language, with the options and libraries of Kubernetes 1.34.
//
//   const cel::Declarations declared = {{"self", cel::Type::Dyn()}};
//   const cel::Program rule = cel::Program::Compile("self.min <= self.max", declared).value();
//   cel::Budget budget;
//   const auto holds = rule.Evaluate(ctx, {{"self", cel::Datum::View(spec)}}, budget);
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/cel/datum.h"
#include "keelson/cel/type.h"

namespace keelson::cel {

// The variables that an expression may use. A name may have dots: "authorizer.requestResource".
using Declarations = std::map<std::string, Type, std::less<>>;

struct Binding {
  std::string_view name;
  Datum value;
};

// What the expressions of one request may cost together, in Kubernetes' units: about one for each
// operation, item visited or ten bytes read.
struct Budget {
  // For a request's rules or one policy binding, and for one set of match conditions.
  static constexpr std::int64_t kPerRequest = 10'000'000;
  static constexpr std::int64_t kPerMatchConditions = 2'500'000;
  // No one evaluation may cost more, whatever is left.
  static constexpr std::int64_t kPerExpression = 1'000'000;

  // Of the strings, lists and maps that one evaluation makes.
  static constexpr std::uint64_t kBytesPerExpression = 256 << 20;

  // Below zero once it is overdrawn.
  std::int64_t left = kPerRequest;
  // Bounds the real work, which Kubernetes' units can understate without limit, as when large
  // objects are compared. A step is about one node evaluated, one value compared or 16 bytes made.
  std::int64_t steps = 100'000'000;
};

// What only some of Kubernetes' expressions may use.
struct Syntax {
  // `cel.bind(name, value, expression)`, which device selectors have.
  bool bind = false;
};

// An expression that has been parsed and checked. Immutable, thread-safe and cheap to copy.
class Program {
 public:
  static constexpr std::size_t kMaxCharacters = 100'000;
  static constexpr int kMaxDepth = 250;

  // InvalidArgument: malformed, mistyped or over a limit. The message shows the place.
  static absl::StatusOr<Program> Compile(std::string_view expression,
                                         const Declarations& declarations = {});
  // Likewise, taking the steps that its patterns need from a budget that many expressions share.
  static absl::StatusOr<Program> Compile(std::string_view expression,
                                         const Declarations& declarations, Budget& budget,
                                         Syntax syntax = {});

  // Of the result. kDyn if only the data can tell.
  const Type& type() const;
  // Kubernetes' estimate of the most that an evaluation can cost, from the sizes in the types.
  std::uint64_t max_cost() const;
  // Whether the expression names that declared variable.
  bool Uses(std::string_view variable) const;

  // Runs on the caller's thread, blocks only where an authorizer or a Lazy datum does, and takes
  // its cost from `budget`, also when it fails. A variable that is read and not bound is an error.
  //
  // InvalidArgument: the expression failed, as with "no such key: x" or "division by zero".
  // ResourceExhausted: it went over a limit for one expression, or overdrew `budget`.
  // Cancelled, DeadlineExceeded: `ctx` ended first.
  absl::StatusOr<Datum> Evaluate(const Context& ctx, std::span<const Binding> bindings,
                                 Budget& budget) const;
  absl::StatusOr<Datum> Evaluate(const Context& ctx, std::initializer_list<Binding> bindings,
                                 Budget& budget) const {
    return Evaluate(ctx, std::span(bindings.begin(), bindings.size()), budget);
  }

 private:
  struct Compiled;
  explicit Program(std::shared_ptr<const Compiled> compiled) : compiled_(std::move(compiled)) {}

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace keelson::cel
