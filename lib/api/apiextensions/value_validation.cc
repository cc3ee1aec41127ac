// SPDX-License-Identifier: Apache-2.0
//
// Holds a value against the types and constraints of its schema.
#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "api/apiextensions/custom_schema.h"
#include "api/apiextensions/trail.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "re2/re2.h"

namespace keelson::rules {
namespace {

constexpr std::size_t kBytesPerStep = 32;
// What it takes to word an error, which may then be dropped.
constexpr std::size_t kStepsPerError = 50;
constexpr double kLargestExactInteger = 9007199254740991.0;

bool IsWholeNumber(const Value& value) {
  const double number = value.as_double();
  return value.is_int() || (value.is_number() && std::abs(number) <= kLargestExactInteger &&
                            std::trunc(number) == number);
}

// The type that `value` should have had, or nothing if it has it.
std::string_view MissedType(const CustomSchema& schema, const Value& value) {
  if (value.is_null() && schema.nullable) return "";
  if (schema.int_or_string)
    return value.is_string() || IsWholeNumber(value) ? "" : "integer,string";
  switch (schema.type) {
    case Schema::Type::kObject:
      return value.is_map() ? "" : "object";
    case Schema::Type::kArray:
      return value.is_array() ? "" : "array";
    case Schema::Type::kString:
      return value.is_string() ? "" : "string";
    case Schema::Type::kInteger:
      return IsWholeNumber(value) ? "" : "integer";
    case Schema::Type::kNumber:
      return value.is_number() ? "" : "number";
    case Schema::Type::kBoolean:
      return value.is_bool() ? "" : "boolean";
    case Schema::Type::kAny:
      break;
  }
  return "";
}

bool IsMultiple(const Value& value, double factor) {
  if (factor <= 0) return false;
  if (value.is_int() && IsWholeNumber(factor)) {
    return value.as_int() % static_cast<std::int64_t>(factor) == 0;
  }
  const double quotient = value.as_double() / factor;
  return std::abs(quotient - std::round(quotient)) <= 1e-9 * std::abs(quotient);
}

std::size_t CountValues(const Value& value) {
  std::size_t count = 1 + value.as_string().size() / kBytesPerStep;
  for (const Value& item : value.as_array()) count += CountValues(item);
  for (const auto& member : value.as_map()) count += CountValues(member.second);
  return count;
}

class ValueChecker {
 public:
  ValueChecker(const FieldPath& root, ValidationBudget& budget, FieldErrors& errors)
      : root_(root.view().empty() ? "<nil>" : root), budget_(budget), errors_(&errors) {}

  void Check(const CustomSchema& schema, const Value& value, const Value* old, const Trail& at) {
    if (!Spend(1)) return;
    // Scalars compare at once. A list's items have no old self, so no value is compared twice.
    const bool descends = value.is_map() || schema.list_type == Schema::ListType::kMap;
    if (old != nullptr && !descends && value == *old) return;
    if (old == nullptr || !descends) {
      CheckAll(schema, value, nullptr, at);
      return;
    }
    FieldErrors found;
    const std::size_t failures = failures_;
    FieldErrors* const outer = std::exchange(errors_, &found);
    CheckAll(schema, value, old, at);
    errors_ = outer;
    if (failures_ == failures || !Spend(CountValues(value)) || value == *old) return;
    for (const FieldError& error : found) errors_->Add(error);
  }

 private:
  using Branches = std::vector<std::unique_ptr<CustomSchema>>;

  bool Spend(std::size_t steps) {
    budget_.left -= static_cast<std::int64_t>(steps);
    return budget_.left >= 0;
  }

  // Counts a failure. Returns whether it is also to be put into words.
  bool Fails() {
    ++failures_;
    return errors_ != nullptr && errors_->size() < FieldErrors::kMaxSize && Spend(kStepsPerError);
  }

  void CheckAll(const CustomSchema& schema, const Value& value, const Value* old, const Trail& at) {
    if (const std::string_view type = MissedType(schema, value); !type.empty() && Fails()) {
      errors_->TypeInvalid(at.Path(), TypeName(value.type()), Cat("must be of type ", type));
    }
    if (!schema.choices.empty()) CheckChoice(schema, value, at);
    if (value.is_null()) return;
    CheckBranches(schema, value, at);
    if (value.is_string()) CheckString(schema, value, at);
    if (value.is_number()) CheckNumber(schema, value, at);
    if (value.is_array()) CheckList(schema, value.as_array(), old, at);
    if (value.is_map()) CheckMap(schema, value.as_map(), old, at);
  }

  void CheckChoice(const CustomSchema& schema, const Value& value, const Trail& at) {
    const std::string json = ToJson(value);
    Spend(json.size() / 4);
    if ((!value.is_null() && schema.choices.contains(json)) || !Fails()) return;
    const std::vector<std::string_view> shown(schema.shown_choices.begin(),
                                              schema.shown_choices.end());
    errors_->NotSupported(at.Path(), value, shown);
  }

  void CheckString(const CustomSchema& schema, const Value& value, const Trail& at) {
    const std::string& text = value.as_string();
    const std::size_t passes = 1 + (schema.pattern ? schema.pattern->ProgramSize() : 0);
    if (!Spend(text.size() * passes / kBytesPerStep)) return;
    const std::int64_t length =
        std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
    if (length > schema.length.max) {
      if (Fails()) errors_->TooLong(at.Path(), schema.length.max);
    } else if (length < schema.length.min) {
      if (Fails()) Invalid(at, value, Cat("should be at least ", schema.length.min, " chars long"));
    } else if (schema.pattern && !RE2::PartialMatch(text, *schema.pattern) && Fails()) {
      Invalid(at, value, Cat("should match ", Quote(Abbreviate(schema.pattern->pattern()))));
    }
    if (schema.format_check != nullptr && !schema.format_check(text) && Fails()) {
      errors_->TypeInvalid(at.Path(), value, Cat("must be of type ", schema.format));
    }
  }

  void CheckNumber(const CustomSchema& schema, const Value& value, const Trail& at) {
    // Holds every 64-bit integer exactly.
    const long double number = value.is_int() ? static_cast<long double>(value.as_int())
                                              : static_cast<long double>(value.as_double());
    const auto check = [&](const std::optional<CustomSchema::Bound>& bound, int sign,
                           const char* relation) {
      if (!bound) return;
      const long double margin = sign * (number - bound->limit);
      if (margin > 0 || (margin == 0 && !bound->exclusive) || !Fails()) return;
      Invalid(at, value,
              Cat("should be ", relation, bound->exclusive ? " " : " or equal to ",
                  ToJson(Value(bound->limit))));
    };
    check(schema.minimum, 1, "greater than");
    check(schema.maximum, -1, "less than");
    if (schema.multiple_of && !IsMultiple(value, *schema.multiple_of) && Fails()) {
      Invalid(at, value, Cat("should be a multiple of ", *schema.multiple_of));
    }
  }

  void CheckCount(const CustomSchema::Count& allowed, std::size_t size, const char* unit,
                  const Trail& at) {
    const auto count = static_cast<std::int64_t>(size);
    if (count < allowed.min && Fails()) {
      Invalid(at, count, Cat("should have at least ", allowed.min, " ", unit));
    }
    if (count > allowed.max && Fails()) errors_->TooMany(at.Path(), size, allowed.max);
  }

  void CheckList(const CustomSchema& schema, const Value::Array& items, const Value* old,
                 const Trail& at) {
    CheckCount(schema.item_count, items.size(), "items", at);
    if (schema.items == nullptr || !Spend(items.size())) return;
    absl::flat_hash_map<std::string, const Value*> old_items;
    if (old != nullptr) {
      for (const Value& item : old->as_array()) {
        old_items.emplace(ToJson(ListItemKey(schema, item)), &item);
      }
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Value* before =
          old_items.empty() ? nullptr : old_items[ToJson(ListItemKey(schema, items[i]))];
      Check(*schema.items, items[i], before, at.Index(i));
    }
  }

  void CheckMap(const CustomSchema& schema, const Value::Map& map, const Value* old,
                const Trail& at) {
    CheckCount(schema.property_count, map.size(), "properties", at);
    if (!Spend(map.size() + schema.required.size())) return;
    for (const auto& [key, member] : map) {
      if (const CustomSchema* known = schema.Member(key)) {
        Check(*known, member, old != nullptr ? old->Find(key) : nullptr, at.Field(key));
      } else if (schema.allows_additional == false && Fails()) {
        Invalid(at, key, "is a forbidden property");
      }
    }
    for (const std::string& name : schema.required) {
      if (map.Find(name) == nullptr && Fails()) errors_->Required(at.Field(name).Path());
    }
  }

  bool Passes(const CustomSchema& schema, const Value& value, const Trail& at) {
    FieldErrors* const outer = std::exchange(errors_, nullptr);
    const std::size_t before = failures_;
    Check(schema, value, nullptr, at);
    errors_ = outer;
    return std::exchange(failures_, before) == before;
  }

  void CheckBranches(const CustomSchema& schema, const Value& value, const Trail& at) {
    if (!Spend(schema.any_of.size() + schema.one_of.size() + schema.all_of.size())) return;
    const auto passes = [&](const auto& branch) { return Passes(*branch, value, at); };
    if (!schema.any_of.empty() && !std::ranges::any_of(schema.any_of, passes)) {
      FailBranches(at, "must validate at least one schema (anyOf)");
      Explain(schema.any_of, value, at);
    }
    if (!schema.one_of.empty()) {
      const auto passed = std::ranges::count_if(schema.one_of, passes);
      if (passed != 1) FailBranches(at, "must validate one and only one schema (oneOf)");
      if (passed == 0) Explain(schema.one_of, value, at);
    }
    const std::size_t before = failures_;
    for (const auto& branch : schema.all_of) Check(*branch, value, nullptr, at);
    if (failures_ != before) FailBranches(at, "must validate all the schemas (allOf)");
    if (schema.none_of != nullptr && passes(schema.none_of)) {
      FailBranches(at, "must not validate the schema (not)");
    }
  }

  // Says why the first of the branches, which have all failed, did so.
  void Explain(const Branches& branches, const Value& value, const Trail& at) {
    if (errors_ != nullptr) Check(*branches.front(), value, nullptr, at);
  }

  // Kubernetes gives these no field of their own.
  void FailBranches(const Trail& at, std::string_view rule) {
    if (Fails()) errors_->Invalid(root_, "", Cat(Quote(at.Path().view()), " ", rule));
  }

  void Invalid(const Trail& at, const Value& value, std::string_view detail) {
    errors_->Invalid(at.Path(), value, detail);
  }

  const FieldPath root_;
  ValidationBudget& budget_;
  FieldErrors* errors_;  // Null while only the verdict matters.
  std::size_t failures_ = 0;
};

}  // namespace

void ValidateValue(const CustomSchema& schema, const Value& value, const Value* old,
                   const FieldPath& path, ValidationBudget& budget, FieldErrors& errors) {
  ValueChecker(path, budget, errors).Check(schema, value, old, Trail(path));
  if (budget.left >= 0) return;
  errors.Forbidden(path.view().empty() ? "<nil>" : path,
                   Cat("checking the value against its schema takes more than ",
                       ValidationBudget::kSteps, " steps"));
}

}  // namespace keelson::rules
