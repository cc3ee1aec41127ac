// SPDX-License-Identifier: Apache-2.0
//
// YAML as it is written, before scalars get a type and aliases and merges are expanded.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace keelson {

// A document is its nodes in the order of the text: each is followed by its children, and those of
// a mapping are keys and values in turn.
struct YamlNode {
  enum class Type { kScalar, kSequence, kMapping, kAlias };

  Type type = Type::kScalar;
  bool plain = false;  // A scalar with no quotes.
  std::size_t line = 0;
  std::size_t end = 0;     // The index after its last descendant.
  std::size_t target = 0;  // Of an alias: the index of a node that ends before it.
  std::string text;
  std::string tag;
};

// Passes each document to `visit`, up to the first error from either.
//
// ResourceExhausted: the documents have over `max_values` nodes that are no keys.
absl::Status ReadYamlSyntax(std::string_view text, std::size_t max_values,
                            const std::function<absl::Status(std::span<const YamlNode>)>& visit);

// InvalidArgument.
absl::Status YamlError(std::size_t line, std::string_view why);
absl::Status YamlTooDeepError(std::size_t line);

}  // namespace keelson
