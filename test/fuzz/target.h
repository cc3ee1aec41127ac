// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/meta/errors.h"

namespace keelson::fuzz {

using Texts = std::vector<std::string>;

// A parser, and what must hold of it whatever the input.
struct Target {
  std::string name;
  // Aborts when a property does not hold. An exception that escapes is a finding too.
  void (*check)(std::string_view input);
  Texts (*seeds)();
  // The dictionary.
  Texts (*words)();
  // Whether an input that is JSON is also mutated as a tree.
  bool trees = false;
};

Target JsonTarget();
Target YamlTarget();
Target ProtobufTarget();
Target SelectorsTarget();
Target QuantitiesTarget();
Target PatchesTarget();
Target TokensTarget();
Target JwtTarget();
Target CelParserTarget();
Target CelEvaluatorTarget();
Target KubeconfigTarget();
Target PathsTarget();
Target StreamsTarget();
Target ConversionsTarget();

// Each of these aborts, naming the `property`, unless it holds.
void Require(bool holds, std::string_view property, std::string_view detail = "");
void RequireSame(std::string_view a, std::string_view b, std::string_view property);
void RequireSameTree(const Value& a, const Value& b, std::string_view property);
void RequireOk(const absl::Status& status, std::string_view property);

template <typename T>
T Must(absl::StatusOr<T> result, std::string_view property) {
  RequireOk(result.status(), property);
  return *std::move(result);
}

// Whether `status` is an error. If so, it must have a message and one of the `documented` reasons.
bool Refused(const absl::Status& status,
             std::initializer_list<Reason> documented = {Reason::kBadRequest});

}  // namespace keelson::fuzz
