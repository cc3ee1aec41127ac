// SPDX-License-Identifier: Apache-2.0
//
// What is done to a parsed expression, in this order, and how it then runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cel/data/meter.h"
#include "cel/syntax/tree.h"
#include "keelson/cel/program.h"

namespace keelson::cel {

// What an evaluation must have room for.
struct Layout {
  // The declared variables that are used, by their slots.
  std::vector<std::string> variables;
  std::size_t locals = 0;
};

// Resolves the names and the calls, and gives each node its type.
std::optional<Problem> CheckTypes(Node& root, const Declarations& declarations, Syntax syntax,
                                  Layout& layout);

// Refuses a list or a map of mixed types, and a format that does not suit its arguments.
std::optional<Problem> CheckLiterals(const Node& root);

// What a macro costs beside its operands, in the estimate and at run time.
struct LoopPrice {
  std::uint64_t fixed = 0;
  std::uint64_t each = 0;
  // For an item that it collects or counts.
  std::uint64_t each_kept = 0;
};
LoopPrice PriceOf(Loop loop);
inline constexpr std::uint64_t kListCost = 10;
inline constexpr std::uint64_t kMapCost = 30;

std::uint64_t EstimateCost(const Node& root, const Declarations& declarations);

// Works out constant lists, maps, conversions and patterns, any of which may be wrong.
std::optional<Problem> FoldConstants(Node& root, Meter& pattern_meter);

// `variables` has a null for each that is not bound.
Datum Run(const Node& root, std::span<const Datum* const> variables, std::size_t locals,
          Meter& meter);

}  // namespace keelson::cel
