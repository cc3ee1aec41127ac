// SPDX-License-Identifier: Apache-2.0
#include "runtime/types/limit_check.h"

#include <cmath>

#include "base/strings.h"
#include "keelson/runtime/custom_schema.h"

namespace keelson::runtime {
namespace {

// What holds a field's numbers or text, which a wrapper does in its only field.
const FieldPlan& BareValueOf(const FieldPlan& field) {
  const FieldPlan& value = field.element();
  const bool wrapped = value.message != nullptr && value.message->form == Form::kWrapper;
  return wrapped ? value.message->fields.front() : value;
}

bool HoldsForm(const FieldPlan& value, Form form) {
  return value.message != nullptr && value.message->form == form;
}

std::string FaultOfNumberLimits(const api::Check& check, const FieldPlan& value) {
  const bool has_lower = check.has_min() || check.has_above();
  const bool has_upper = check.has_max() || check.has_below();
  if (!has_lower && !has_upper && !check.has_multiple_of()) return "";
  if ((value.wire == WireType::kBytes && !HoldsForm(value, Form::kIntOrString)) ||
      value.type == FieldDescriptor::TYPE_BOOL || value.type == FieldDescriptor::TYPE_ENUM) {
    return "`min` and `max` are for numbers, as are `above`, `below` and `multiple_of`";
  }
  const bool is_whole =
      value.type != FieldDescriptor::TYPE_FLOAT && value.type != FieldDescriptor::TYPE_DOUBLE;
  for (const double limit :
       {check.min(), check.max(), check.above(), check.below(), check.multiple_of()}) {
    if (!std::isfinite(limit)) return "its limits must be finite";
    if (is_whole && std::trunc(limit) != limit) return "the limits of an integer must be whole";
  }
  if ((check.has_min() && check.has_above()) || (check.has_max() && check.has_below())) {
    return "it has two bounds on one side";
  }
  if (check.has_multiple_of() && check.multiple_of() <= 0) return "`multiple_of` must be positive";
  const double lower = check.has_min() ? check.min() : check.above();
  const double upper = check.has_max() ? check.max() : check.below();
  const bool inclusive = check.has_min() && check.has_max();
  const bool empty = has_lower && has_upper && (inclusive ? lower > upper : lower >= upper);
  return empty ? "no number is within its bounds" : "";
}

std::string FaultOfTextLimits(const api::Check& check, const FieldPlan& value) {
  if (!check.has_pattern() && !check.has_min_length() && !check.has_max_length()) return "";
  if (value.descriptor->cpp_type() != FieldDescriptor::CPPTYPE_STRING &&
      !HoldsForm(value, Form::kIntOrString) && !HoldsForm(value, Form::kQuantity) &&
      !HoldsForm(value, Form::kDuration)) {
    return "`pattern`, `min_length` and `max_length` are for strings";
  }
  if (check.has_max_length() && check.min_length() > check.max_length()) {
    return "`min_length` is above `max_length`";
  }
  if (!check.has_pattern()) return "";
  const absl::Status compiled = structural::Patterns().Compile(check.pattern()).status();
  return compiled.ok() ? "" : Cat("its `pattern` is wrong: ", compiled.message());
}

std::string FaultOfItemLimits(const api::Check& check, const FieldPlan& field) {
  if (field.shape == FieldPlan::Shape::kSingle &&
      (check.has_min_items() || check.has_max_items() || !check.item_rules().empty())) {
    return "`min_items`, `max_items` and `item_rules` are for lists and maps";
  }
  const bool empty = check.has_max_items() && check.min_items() > check.max_items();
  return empty ? "`min_items` is above `max_items`" : "";
}

}  // namespace

std::string FaultOfLimits(const api::Check& check, const FieldPlan& field) {
  std::string why = FaultOfNumberLimits(check, BareValueOf(field));
  if (why.empty()) why = FaultOfTextLimits(check, BareValueOf(field));
  return why.empty() ? FaultOfItemLimits(check, field) : why;
}

}  // namespace keelson::runtime
