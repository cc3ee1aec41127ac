// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/meta/v1/types.pb.h"

namespace keelson {

// The type of an object's labels and annotations.
using StringMap = google::protobuf::Map<std::string, std::string>;

// Gives a label's or a field's value, or nothing when it is absent.
using ValueLookup = std::function<std::optional<std::string_view>(std::string_view key)>;

// A conjunction of requirements on labels. An immutable value; the default one matches everything.
class LabelSelector {
 public:
  enum class Operator { kIn, kNotIn, kExists, kDoesNotExist, kGreaterThan, kLessThan };
  struct Requirement {
    std::string key;
    Operator op;
    std::vector<std::string> values;  // Sorted. `a=b` is kIn with one value.
  };

  LabelSelector() = default;

  // Reads "app=web,tier in (a,b),!canary,rank>2". BadRequest names what is wrong.
  static absl::StatusOr<LabelSelector> Parse(std::string_view text);
  // BadRequest: an unknown operator, or a malformed key or value.
  static absl::StatusOr<LabelSelector> From(const meta::v1::LabelSelector& selector);
  // Matches whatever has all of `labels`, as a Service's selector does.
  static LabelSelector Equal(const StringMap& labels);

  bool Matches(const StringMap& labels) const;
  bool Matches(const ValueLookup& label) const;

  bool empty() const { return requirements_.empty(); }
  const std::vector<Requirement>& requirements() const { return requirements_; }
  // The canonical text, sorted by key.
  std::string ToString() const;

 private:
  std::vector<Requirement> requirements_;
};

// A conjunction of requirements on fields. An immutable value; the default one matches everything.
class FieldSelector {
 public:
  struct Requirement {
    std::string field;
    bool equal = true;
    std::string value;
  };

  FieldSelector() = default;
  explicit FieldSelector(std::vector<Requirement> requirements);

  // Reads "spec.nodeName=n1,status.phase!=Failed". A backslash escapes `\`, `,` and `=` in a
  // value. BadRequest names what is wrong.
  static absl::StatusOr<FieldSelector> Parse(std::string_view text);

  // An absent field counts as empty.
  bool Matches(const ValueLookup& field) const;
  // The value that `field` must have, if the selector fixes one.
  std::optional<std::string_view> RequiredValue(std::string_view field) const;

  bool empty() const { return requirements_.empty(); }
  const std::vector<Requirement>& requirements() const { return requirements_; }
  std::string ToString() const;

 private:
  std::vector<Requirement> requirements_;
};

}  // namespace keelson
