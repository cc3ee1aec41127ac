// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/field.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/runtime/encoding.h"

namespace keelson::rules {

Value ShownValue(const google::protobuf::Message& message) { return ToValue(message); }

// These two build the path in place: every field that is looked at costs one.
Field::Field(const Field& parent, std::string_view name)
    : path_(parent.path_ / name), errors_(parent.errors_) {}
Field::Field(const Field& parent, std::size_t index)
    : path_(parent.path_ / index), errors_(parent.errors_) {}

Field Field::operator/(std::string_view name) const { return {*this, name}; }
Field Field::operator/(std::size_t index) const { return {*this, index}; }
Field Field::Key(std::string_view key) const { return {path_.Key(key), errors_}; }
Field Field::At(const FieldPath& path) const { return {path, errors_}; }

void Field::Required(std::string_view detail) const { errors_->Required(path_, detail); }

void Field::Invalid(const Value& value, std::string_view detail) const {
  errors_->Invalid(path_, value, detail);
}

void Field::Invalid(const google::protobuf::Message& value, std::string_view detail) const {
  Invalid(ShownValue(value), detail);
}

void Field::Forbidden(std::string_view detail) const { errors_->Forbidden(path_, detail); }
void Field::Duplicate(const Value& value) const { errors_->Duplicate(path_, value); }
void Field::NotFound(const Value& value) const { errors_->NotFound(path_, value); }

void Field::NotSupported(const Value& value,
                         std::initializer_list<std::string_view> supported) const {
  errors_->NotSupported(path_, value, supported);
}

bool Field::Present(std::string_view value, std::string_view detail) const {
  if (value.empty()) Required(detail);
  return !value.empty();
}

bool Field::OneOf(std::string_view value, std::initializer_list<std::string_view> supported) const {
  if (IsAnyOf(value, supported)) return true;
  NotSupported(value, supported);
  return false;
}

bool Field::Between(std::int64_t value, std::int64_t min, std::int64_t max) const {
  if (value >= min && value <= max) return true;
  Invalid(value, Cat("must be between ", min, " and ", max, ", inclusive"));
  return false;
}

bool Field::AtLeast(std::int64_t value, std::int64_t min) const {
  if (value < min) Invalid(value, Cat("must be greater than or equal to ", min));
  return value >= min;
}

bool Field::NonNegative(const meta::v1::Quantity& value) const {
  if (AmountOf(value).sign() >= 0) return true;
  Invalid(value, "must be greater than or equal to 0");
  return false;
}

bool Field::Positive(const meta::v1::Quantity& value) const {
  if (AmountOf(value).sign() > 0) return true;
  Invalid(value, "must be greater than zero");
  return false;
}

bool Field::Name(std::string_view value, NameRule rule) const {
  const NameProblems problems = rule(value);
  for (const std::string_view problem : problems) Invalid(value, problem);
  return problems.empty();
}

void Field::Names(const List<std::string>& values, NameRule rule) const {
  for (int i = 0; i < values.size(); ++i) (*this / i).Name(values[i], rule);
}

bool Field::Port(const meta::v1::IntOrString& value) const {
  return IsInt(value) ? PortNumber(value.int_val()) : Name(value.str_val(), CheckPortName);
}

bool Field::CountOrPercent(const meta::v1::IntOrString& value, bool capped) const {
  if (IsInt(value)) return NonNegative(value.int_val());
  const std::optional<std::int32_t> percent = PercentOf(value);
  if (!percent || !absl::ascii_isdigit(value.str_val().front())) {
    Invalid(value, "a valid percent string must be a numeric string followed by an ending '%'");
    return false;
  }
  if (!capped || *percent <= 100) return true;
  Invalid(value, "must not be greater than 100%");
  return false;
}

bool Field::MaxLength(std::string_view value, std::size_t max) const {
  if (value.size() > max) errors_->TooLong(path_, max);
  return value.size() <= max;
}

bool Field::MaxItems(int count, int max) const {
  if (count > max) errors_->TooMany(path_, count, max);
  return count <= max;
}

bool Field::Unique(std::string_view value, absl::flat_hash_set<std::string>& seen) const {
  if (seen.emplace(value).second) return true;
  Duplicate(value);
  return false;
}

NameProblems CheckPortName(std::string_view name) {
  NameProblems problems;
  if (name.size() > 15) problems.Add("must be no more than 15 characters");
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string_view::npos) {
    problems.Add("must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)");
  }
  if (std::ranges::none_of(name, absl::ascii_islower)) {
    problems.Add("must contain at least one letter (a-z)");
  }
  if (name.find("--") != std::string_view::npos)
    problems.Add("must not contain consecutive hyphens");
  if (name.starts_with('-') || name.ends_with('-')) {
    problems.Add("must not begin or end with a hyphen");
  }
  return problems;
}

}  // namespace keelson::rules
