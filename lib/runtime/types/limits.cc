// SPDX-License-Identifier: Apache-2.0
#include "runtime/types/limits.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"

namespace keelson::runtime {
namespace {

constexpr double kInt64End = 0x1p63;

// Kubernetes turns an integer's bound into 64 bits, and one beyond them would refuse every value.
void AddBound(Value& element, bool is_upper, double bound, bool exclusive) {
  if (element["type"] != Value("number") && std::abs(bound) >= kInt64End) return;
  const char* keyword = is_upper ? "maximum" : "minimum";
  const Value value = BoundValue(bound);
  is_upper ? LowerLimit(element, keyword, value) : RaiseLimit(element, keyword, value);
  if (exclusive && element[keyword] == value) {
    element.Ensure(is_upper ? "exclusiveMaximum" : "exclusiveMinimum") = true;
  }
}

void AddTextLimits(const api::Check& check, Value& element) {
  if (check.has_min_length()) RaiseLimit(element, "minLength", check.min_length());
  if (check.has_max_length()) LowerLimit(element, "maxLength", check.max_length());
  if (check.has_pattern()) {
    Value& holder = element.Find("pattern") == nullptr
                        ? element
                        : element.Ensure("allOf").mutable_array().emplace_back();
    holder.Ensure("pattern") = check.pattern();
  }
  if (IsOpenApiFormat(check.format())) {
    std::string name = absl::AsciiStrToLower(api::Check::Format_Name(check.format()));
    std::ranges::replace(name, '_', '-');
    element.Ensure("format") = std::move(name);
  }
}

}  // namespace

Value BoundValue(double bound) {
  if (std::abs(bound) >= kInt64End || std::trunc(bound) != bound) return bound;
  return static_cast<std::int64_t>(bound);
}

Value& ElementNode(const FieldPlan& field, Value& node) {
  if (field.shape == FieldPlan::Shape::kSingle) return node;
  return node.Ensure(field.shape == FieldPlan::Shape::kList ? "items" : "additionalProperties");
}

void AddBounds(const api::Check& check, Value& element) {
  if (check.has_min()) AddBound(element, /*is_upper=*/false, check.min(), /*exclusive=*/false);
  if (check.has_max()) AddBound(element, /*is_upper=*/true, check.max(), /*exclusive=*/false);
}

void AddLimits(const api::Check& check, const FieldPlan& field, Value& node) {
  const bool is_map = field.shape == FieldPlan::Shape::kMap;
  if (check.has_min_items()) {
    RaiseLimit(node, is_map ? "minProperties" : "minItems", check.min_items());
  }
  if (check.has_max_items()) {
    LowerLimit(node, is_map ? "maxProperties" : "maxItems", check.max_items());
  }
  Value& element = ElementNode(field, node);
  if (check.has_above()) AddBound(element, /*is_upper=*/false, check.above(), /*exclusive=*/true);
  if (check.has_below()) AddBound(element, /*is_upper=*/true, check.below(), /*exclusive=*/true);
  if (check.has_multiple_of()) element.Ensure("multipleOf") = BoundValue(check.multiple_of());
  AddTextLimits(check, element);
}

void RaiseLimit(Value& node, std::string_view keyword, const Value& least) {
  Value& limit = node.Ensure(keyword);
  if (limit.is_null() || limit.as_double() < least.as_double()) limit = least;
}

void LowerLimit(Value& node, std::string_view keyword, const Value& most) {
  Value& limit = node.Ensure(keyword);
  if (limit.is_null() || limit.as_double() > most.as_double()) limit = most;
}

void AddCelRules(const google::protobuf::RepeatedPtrField<api::Rule>& rules, Value& node) {
  static constexpr std::string_view kReasons[] = {"FieldValueInvalid", "FieldValueForbidden",
                                                  "FieldValueRequired", "FieldValueDuplicate"};
  for (const api::Rule& rule : rules) {
    Value entry = Value::Map{{"rule", rule.rule()}};
    if (!rule.message().empty()) entry.Ensure("message") = rule.message();
    if (!rule.message_expression().empty()) {
      entry.Ensure("messageExpression") = rule.message_expression();
    }
    if (rule.has_reason()) entry.Ensure("reason") = kReasons[rule.reason()];
    if (!rule.field_path().empty()) entry.Ensure("fieldPath") = rule.field_path();
    if (rule.optional_old_self()) entry.Ensure("optionalOldSelf") = true;
    node.Ensure("x-kubernetes-validations").mutable_array().push_back(std::move(entry));
  }
}

}  // namespace keelson::runtime
