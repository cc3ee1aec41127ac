// SPDX-License-Identifier: Apache-2.0
#include "keelson/cel/program.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "cel/compile/passes.h"
#include "cel/data/text.h"
#include "cel/syntax/parser.h"

namespace keelson::cel {
namespace {

constexpr std::size_t kLongestLineShown = 400;

// The problem, and under it the line that it is in, with a mark at its place.
absl::Status Describe(const Problem& problem, std::string_view source) {
  const std::string_view before = source.substr(0, problem.offset);
  const std::size_t start = before.rfind('\n') + 1;
  const std::size_t column = CountCharacters(before.substr(start));
  const std::string_view line = source.substr(start, source.find('\n', start) - start);
  std::string message = Cat("ERROR: <input>:", std::ranges::count(before, '\n') + 1, ":",
                            column + 1, ": ", problem.message);
  if (line.size() <= kLongestLineShown) {
    Append(message, "\n | ", line, "\n | ", std::string(column, '.'), "^");
  }
  return absl::InvalidArgumentError(message);
}

}  // namespace

struct Program::Compiled {
  Node root;
  Layout layout;
  std::uint64_t max_cost = 0;
};

absl::StatusOr<Program> Program::Compile(std::string_view expression,
                                         const Declarations& declarations) {
  Budget budget;
  return Compile(expression, declarations, budget);
}

absl::StatusOr<Program> Program::Compile(std::string_view expression,
                                         const Declarations& declarations, Budget& budget,
                                         Syntax syntax) {
  if (CountCharacters(expression) > kMaxCharacters) {
    return absl::InvalidArgumentError(
        Cat("expression code point size exceeds limit of ", kMaxCharacters));
  }
  if (!IsValidUtf8(expression)) return absl::InvalidArgumentError("the expression is not UTF-8");
  auto compiled = std::make_shared<Compiled>();
  Node& root = compiled->root;
  std::optional<Problem> problem = Parse(expression, root);
  if (!problem) problem = CheckTypes(root, declarations, syntax, compiled->layout);
  if (!problem) problem = CheckLiterals(root);
  if (!problem) {
    compiled->max_cost = EstimateCost(root, declarations);
    const Context forever;
    Meter meter(forever, budget);
    problem = FoldConstants(root, meter);
    meter.Finish().IgnoreError();
  }
  if (problem) return Describe(*problem, expression);
  return Program(std::move(compiled));
}

const Type& Program::type() const { return compiled_->root.type; }

std::uint64_t Program::max_cost() const { return compiled_->max_cost; }

bool Program::Uses(std::string_view variable) const {
  return std::ranges::count(compiled_->layout.variables, variable) > 0;
}

absl::StatusOr<Datum> Program::Evaluate(const Context& ctx, std::span<const Binding> bindings,
                                        Budget& budget) const {
  absl::InlinedVector<const Datum*, 8> variables;
  for (const std::string& name : compiled_->layout.variables) {
    const auto bound = std::ranges::find(bindings, name, &Binding::name);
    variables.push_back(bound != bindings.end() ? &bound->value : nullptr);
  }
  Meter meter(ctx, budget);
  Datum result = Run(compiled_->root, variables, compiled_->layout.locals, meter);
  if (absl::Status stopped = meter.Finish(); !stopped.ok()) return stopped;
  if (result.is_error()) return absl::InvalidArgumentError(ToAbsl(result.as_string()));
  return result;
}

}  // namespace keelson::cel
