// SPDX-License-Identifier: Apache-2.0
//
// The vocabulary of validation, with Kubernetes' own messages: for the built-in kinds and for
// yours. What a field can declare in its .proto file (presence, bounds, a name format, an
// enumeration, immutability) needs no code.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "keelson/meta/amounts.h"
#include "keelson/meta/field_error.h"
#include "keelson/meta/validation.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/object.h"

namespace keelson::rules {

template <typename T>
using List = google::protobuf::RepeatedPtrField<T>;

// Equality as Kubernetes has it, for scalars, messages, lists and maps.
template <typename T>
bool Same(const T& a, const T& b) {
  if constexpr (MessageType<T>) {
    return Equal(a, b);
  } else if constexpr (requires { typename T::mapped_type; }) {
    return a.size() == b.size() && std::all_of(a.begin(), a.end(), [&](const auto& entry) {
             const auto other = b.find(entry.first);
             return other != b.end() && Same(entry.second, other->second);
           });
  } else if constexpr (requires { a.Get(0); }) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), Same<typename T::value_type>);
  } else {
    return a == b;
  }
}

template <typename Range>
bool Contains(const Range& range, std::string_view text) {
  return std::find(range.begin(), range.end(), text) != range.end();
}
inline bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> options) {
  return Contains(options, text);
}

// How an error shows a scalar, a message, a list or a map.
Value ShownValue(const google::protobuf::Message& message);
template <typename T>
  requires(!std::derived_from<T, google::protobuf::Message>)
Value ShownValue(const T& value) {
  if constexpr (std::is_convertible_v<T, Value>) {
    return value;
  } else if constexpr (requires { typename T::mapped_type; }) {
    Value members = Value::Map();
    for (const auto& [key, item] : value) members.Ensure(key) = ShownValue(item);
    return members;
  } else if constexpr (requires { value.begin(); }) {
    Value::Array items;
    for (const auto& item : value) items.push_back(ShownValue(item));
    return items;
  } else {
    return Value();
  }
}

// A field of the object that is being validated, and where its errors go:
//
//   (spec / "ports" / i / "protocol").OneOf(port.protocol(), {"TCP", "UDP"});
//
// A rule that returns a bool returns whether it holds. The errors must outlive the field and all
// that are made from it. Not thread-safe.
class Field {
 public:
  // The object itself.
  explicit Field(FieldErrors& errors) : errors_(&errors) {}

  Field operator/(std::string_view name) const;
  Field operator/(std::size_t index) const;
  // A map's entry.
  Field Key(std::string_view key) const;
  // A field named from the object's root.
  Field At(const FieldPath& path) const;

  const FieldPath& path() const { return path_; }
  FieldErrors& errors() const { return *errors_; }

  // Errors, given outright.
  void Required(std::string_view detail = {}) const;
  void Invalid(const Value& value, std::string_view detail) const;
  void Invalid(const google::protobuf::Message& value, std::string_view detail) const;
  void Forbidden(std::string_view detail) const;
  void Duplicate(const Value& value) const;
  void NotFound(const Value& value) const;
  void NotSupported(const Value& value, std::initializer_list<std::string_view> supported) const;

  // Required.
  bool Present(std::string_view value, std::string_view detail = {}) const;
  // NotSupported.
  bool OneOf(std::string_view value, std::initializer_list<std::string_view> supported) const;
  // Invalid.
  bool Between(std::int64_t value, std::int64_t min, std::int64_t max) const;
  bool AtLeast(std::int64_t value, std::int64_t min) const;
  bool NonNegative(std::int64_t value) const { return AtLeast(value, 0); }
  bool NonNegative(const meta::v1::Quantity& value) const;
  bool Positive(const meta::v1::Quantity& value) const;
  bool Name(std::string_view value, NameRule rule) const;
  void Names(const List<std::string>& values, NameRule rule) const;
  bool PortNumber(std::int64_t value) const { return Between(value, 1, 65535); }
  // A port's number, or its name as IANA allows it.
  bool Port(const meta::v1::IntOrString& value) const;
  // A number that is not negative, or a percentage, of at most 100 if `capped`.
  bool CountOrPercent(const meta::v1::IntOrString& value, bool capped) const;
  // TooLong, TooMany.
  bool MaxLength(std::string_view value, std::size_t max) const;
  bool MaxItems(int count, int max) const;
  // Duplicate. `seen` keeps a copy.
  bool Unique(std::string_view value, absl::flat_hash_set<std::string>& seen) const;

  // Invalid: "field is immutable".
  template <typename T>
  bool Immutable(const T& value, const T& old) const {
    if (Same(value, old)) return true;
    Invalid(ShownValue(value), "field is immutable");
    return false;
  }

  void Labels(const StringMap& labels) const { ValidateLabels(labels, path_, *errors_); }
  void Selector(const meta::v1::LabelSelector& selector) const {
    ValidateLabelSelector(selector, path_, *errors_);
  }

  // Calls `rule(item, field)` for each item of this list.
  template <typename T, typename Rule>
  void Each(const List<T>& items, const Rule& rule) const {
    for (int i = 0; i < items.size(); ++i) rule(items[i], *this / i);
  }

 private:
  Field(FieldPath path, FieldErrors* errors) : path_(std::move(path)), errors_(errors) {}
  Field(const Field& parent, std::string_view name);
  Field(const Field& parent, std::size_t index);

  FieldPath path_;
  FieldErrors* errors_;
};

// A port's name: up to 15 lower-case letters, digits and single inner hyphens, with a letter.
NameProblems CheckPortName(std::string_view name);

}  // namespace keelson::rules
