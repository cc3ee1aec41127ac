// SPDX-License-Identifier: Apache-2.0
//
// Holds a value against the types and constraints of its schema.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/strings.h"
#include "base/utf8.h"
#include "keelson/base/json.h"
#include "keelson/runtime/custom_schema.h"
#include "runtime/structural/pattern.h"
#include "runtime/structural/ratchet.h"
#include "runtime/structural/trail.h"

namespace keelson::structural {
namespace {

constexpr std::size_t kBytesPerStep = 32;
// What it takes to word an error, which may then be dropped.
constexpr std::size_t kStepsPerError = 50;
constexpr std::size_t kMaxShownPattern = 2048;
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

// In Go's words, the format that a value has by itself.
std::string_view NativeFormat(const Value& value) {
  if (value.is_int()) return "int64";
  return value.is_number() ? "float64" : "";
}

// Kubernetes holds an integer against the whole part of a limit or a factor.
Value LimitFor(const Value& number, double limit) {
  constexpr double kIntegersEnd = 0x1p63;
  if (!number.is_int() || std::abs(limit) >= kIntegersEnd) return limit;
  return static_cast<std::int64_t>(limit);
}

// Holds every 64-bit integer exactly.
long double Exactly(const Value& number) {
  return number.is_int() ? static_cast<long double>(number.as_int())
                         : static_cast<long double>(number.as_double());
}

std::string NumberText(const Value& number) {
  if (number.is_int()) return Cat(number.as_int());
  char text[32];
  return {text,
          std::to_chars(text, std::end(text), number.as_double(), std::chars_format::general).ptr};
}

bool IsMultiple(const Value& value, const Value& factor) {
  if (factor.is_int()) return value.as_int() % factor.as_int() == 0;
  const double quotient = value.as_double() / factor.as_double();
  return std::abs(quotient - std::round(quotient)) <= 1e-9 * std::abs(quotient);
}

std::size_t StepsToCompare(const Value& value) {
  std::size_t count = 1 + value.as_string().size() / kBytesPerStep;
  for (const Value& item : value.as_array()) count += StepsToCompare(item);
  for (const auto& member : value.as_map()) count += StepsToCompare(member.second);
  return count;
}

// How many kinds of check a node brings to bear on a value.
std::size_t CountChecks(const CustomSchema& schema, const Value& value) {
  const bool typed = schema.type != Schema::Type::kAny || !schema.format.empty();
  return 4 + (typed ? 2 : 0) + (value.is_string() && schema.format_check != nullptr ? 1 : 0);
}

class ValueChecker {
 public:
  ValueChecker(const FieldPath& root, ValidationBudget& budget, FieldErrors& errors)
      : root_(root), budget_(budget), errors_(&errors) {}

  // The object itself is never excused, only its parts.
  void CheckRoot(const CustomSchema& schema, const Value& value, const Value* old) {
    if (root_.view().empty()) return CheckAll(schema, value, old, Trail(root_));
    Check(schema, value, old, Trail(root_));
  }

 private:
  using Branches = std::vector<std::unique_ptr<CustomSchema>>;

  // What became of a value under each of several branches.
  struct Trial {
    std::size_t passed = 0;
    // Of those that failed, the first that had the most to check.
    const CustomSchema* closest = nullptr;
  };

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
    if (failures_ == failures || !Spend(StepsToCompare(value)) ||
        IsUnchanged(schema, value, *old)) {
      return;
    }
    for (const FieldError& error : found) errors_->Add(error);
  }

  bool Spend(std::size_t steps) {
    budget_.left -= static_cast<std::int64_t>(steps);
    return budget_.left >= 0;
  }

  // Counts a failure. Returns whether it is also to be put into words.
  bool Fails() {
    ++failures_;
    return errors_ != nullptr && errors_->size() < FieldErrors::kMaxSize && Spend(kStepsPerError);
  }

  // In the order in which Kubernetes reports, since clients match on several causes at once.
  void CheckAll(const CustomSchema& schema, const Value& value, const Value* old, const Trail& at) {
    checks_ += CountChecks(schema, value);
    CheckType(schema, value, at);
    if (!value.is_null()) CheckBranches(schema, value, at);
    if (value.is_string()) CheckString(schema, value, at);
    if (value.is_number()) CheckNumber(schema, value, at);
    if (value.is_array()) CheckList(schema, value.as_array(), old, at);
    if (!schema.choices.empty()) CheckChoice(schema, value, at);
    if (value.is_map()) CheckMap(schema, value.as_map(), old, at);
  }

  void CheckType(const CustomSchema& schema, const Value& value, const Trail& at) {
    const std::string_view type = MissedType(schema, value);
    if (type.empty()) return;
    const bool by_format = schema.type == Schema::Type::kString && schema.format_check != nullptr &&
                           !value.is_null() && !value.is_array();
    if (by_format) return Mistyped(at, schema.format, NativeFormat(value));
    Mistyped(at, type, TypeName(value.type()));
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
    const auto length = static_cast<std::int64_t>(CountCharacters(text));
    if (length > schema.length.max) {
      if (Fails()) errors_->TooLong(at.Path(), schema.length.max);
    } else if (length < schema.length.min) {
      if (Fails()) Invalid(at, value, Cat("should be at least ", schema.length.min, " chars long"));
    } else if (schema.pattern && !RE2::PartialMatch(text, *schema.pattern) && Fails()) {
      Invalid(at, value,
              Cat("should match '", Abbreviate(schema.pattern->pattern(), kMaxShownPattern), "'"));
    }
    if (schema.format_check != nullptr && !schema.format_check(text)) {
      Mistyped(at, schema.format, text);
    }
  }

  void CheckNumber(const CustomSchema& schema, const Value& value, const Trail& at) {
    if (schema.multiple_of) CheckFactor(LimitFor(value, *schema.multiple_of), value, at);
    const auto check = [&](const std::optional<CustomSchema::Bound>& bound, int sign,
                           const char* relation) {
      if (!bound) return;
      const Value limit = LimitFor(value, bound->limit);
      const long double margin = sign * (Exactly(value) - Exactly(limit));
      if (margin > 0 || (margin == 0 && !bound->exclusive) || !Fails()) return;
      Invalid(
          at, value,
          Cat("should be ", relation, bound->exclusive ? " " : " or equal to ", NumberText(limit)));
    };
    check(schema.minimum, 1, "greater than");
    check(schema.maximum, -1, "less than");
  }

  void CheckFactor(const Value& factor, const Value& value, const Trail& at) {
    const bool positive = factor.as_double() > 0;
    if ((positive && IsMultiple(value, factor)) || !Fails()) return;
    if (positive) return Invalid(at, value, Cat("should be a multiple of ", NumberText(factor)));
    errors_->Invalid(at.Path(), factor,
                     Cat("factor MultipleOf declared for ", NameInBody(at),
                         " must be positive: ", NumberText(factor)));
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
    if (schema.items != nullptr && Spend(items.size())) {
      const ItemsByKey old_items(schema, old);
      for (std::size_t i = 0; i < items.size(); ++i) {
        Check(*schema.items, items[i], old_items.Find(items[i]), at.Index(i));
      }
    }
    CheckCount(schema.item_count, items.size(), "items", at);
  }

  void CheckMap(const CustomSchema& schema, const Value::Map& map, const Value* old,
                const Trail& at) {
    CheckCount(schema.property_count, map.size(), "properties", at);
    if (!Spend(map.size() + schema.required.size())) return;
    for (const auto& [key, member] : map) {
      if (const CustomSchema* known = schema.Member(key)) {
        Check(*known, member, old != nullptr ? old->Find(key) : nullptr, at.Field(key));
      } else if (schema.allows_additional == false && Fails()) {
        errors_->Invalid(at.Path(), key, InBody(at.Field(key), "is a forbidden property"));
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

  Trial Try(const Branches& branches, const Value& value, const Trail& at, bool one_is_enough) {
    Trial trial;
    const std::size_t before = checks_;
    std::size_t most = 0;
    for (const auto& branch : branches) {
      checks_ = 0;
      if (Passes(*branch, value, at)) {
        ++trial.passed;
        if (one_is_enough) break;
      } else if (trial.closest == nullptr || checks_ > most) {
        trial.closest = branch.get();
        most = checks_;
      }
    }
    checks_ = before + std::max(most, checks_);
    return trial;
  }

  void CheckBranches(const CustomSchema& schema, const Value& value, const Trail& at) {
    if (!Spend(schema.any_of.size() + schema.one_of.size() + schema.all_of.size())) return;
    if (!schema.any_of.empty()) CheckAnyOf(schema.any_of, value, at);
    if (!schema.one_of.empty()) CheckOneOf(schema.one_of, value, at);
    if (!schema.all_of.empty()) CheckAllOf(schema.all_of, value, at);
    if (schema.none_of != nullptr && Passes(*schema.none_of, value, at)) {
      FailBranches(at, "must not validate the schema (not)");
    }
  }

  void CheckAnyOf(const Branches& branches, const Value& value, const Trail& at) {
    const Trial trial = Try(branches, value, at, /*one_is_enough=*/true);
    if (trial.passed > 0) return;
    FailBranches(at, "must validate at least one schema (anyOf)");
    Explain(trial, value, at);
  }

  void CheckOneOf(const Branches& branches, const Value& value, const Trail& at) {
    const Trial trial = Try(branches, value, at, /*one_is_enough=*/false);
    if (trial.passed == 1) return;
    FailBranches(at,
                 Cat("must validate one and only one schema (oneOf). Found ",
                     trial.passed == 0 ? "none valid" : Cat(trial.passed, " valid alternatives")));
    if (trial.passed == 0) Explain(trial, value, at);
  }

  void CheckAllOf(const Branches& branches, const Value& value, const Trail& at) {
    std::size_t failed = 0;
    for (const auto& branch : branches) {
      const std::size_t before = failures_;
      Check(*branch, value, nullptr, at);
      if (failures_ != before) ++failed;
    }
    if (failed == 0) return;
    FailBranches(at, Cat("must validate all the schemas (allOf)",
                         failed == branches.size() ? ". None validated" : ""));
  }

  void Explain(const Trial& trial, const Value& value, const Trail& at) {
    if (errors_ != nullptr) Check(*trial.closest, value, nullptr, at);
  }

  // Kubernetes gives these no field of their own.
  void FailBranches(const Trail& at, std::string_view rule) {
    if (!Fails()) return;
    errors_->Invalid(root_.view().empty() ? "<nil>" : root_, "",
                     Cat(Quote(NameInBody(at)), " ", rule));
  }

  // The path from the value that is being checked, which for a status is not the object.
  std::string NameInBody(const Trail& at) const {
    const std::string name = at.Path().ToString().substr(root_.view().size());
    return name.substr(name.starts_with('.') ? 1 : 0);
  }

  std::string InBody(const Trail& at, std::string_view complaint) const {
    return Cat(NameInBody(at), " in body ", complaint);
  }

  void Invalid(const Trail& at, const Value& value, std::string_view complaint) {
    errors_->Invalid(at.Path(), value, InBody(at, complaint));
  }

  void Mistyped(const Trail& at, std::string_view wanted, std::string_view found) {
    if (!Fails()) return;
    errors_->TypeInvalid(
        at.Path(), found,
        InBody(at, Cat("must be of type ", wanted, ": ", Quote(Abbreviate(found)))));
  }

  const FieldPath root_;
  ValidationBudget& budget_;
  FieldErrors* errors_;  // Null while only the verdict matters.
  std::size_t failures_ = 0;
  std::size_t checks_ = 0;
};

}  // namespace

void ValidateValue(const CustomSchema& schema, const Value& value, const Value* old,
                   const FieldPath& path, ValidationBudget& budget, FieldErrors& errors) {
  ValueChecker(path, budget, errors).CheckRoot(schema, value, old);
  if (budget.left >= 0) return;
  errors.Forbidden(path.view().empty() ? "<nil>" : path,
                   Cat("checking the value against its schema takes more than ",
                       ValidationBudget::kSteps, " steps"));
}

}  // namespace keelson::structural
