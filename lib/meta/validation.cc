// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/validation.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/meta/time.h"

namespace keelson {
namespace {

// In order of key, since a map's own order differs from one run to the next.
template <typename Predicate>
std::vector<const StringMap::value_type*> EntriesWhere(const StringMap& map, Predicate predicate) {
  std::vector<const StringMap::value_type*> entries;
  for (const StringMap::value_type& entry : map) {
    if (predicate(entry)) entries.push_back(&entry);
  }
  std::ranges::sort(entries, [](const auto* a, const auto* b) { return a->first < b->first; });
  return entries;
}

// Unlike a label's key, it may have capitals in its prefix.
NameProblems CheckAnnotationKey(std::string_view key) {
  const NameProblems problems = CheckQualifiedName(key);
  return problems.empty() ? problems : CheckQualifiedName(absl::AsciiStrToLower(ToAbsl(key)));
}

void ValidateExpression(const meta::v1::LabelSelectorRequirement& expression, const FieldPath& path,
                        FieldErrors& errors) {
  const std::string& op = expression.operator_();
  if (op == "In" || op == "NotIn") {
    if (expression.values().empty()) {
      errors.Required(path / "values", "must be specified when `operator` is 'In' or 'NotIn'");
    }
  } else if (op != "Exists" && op != "DoesNotExist") {
    errors.Invalid(path / "operator", op, "not a valid selector operator");
  } else if (!expression.values().empty()) {
    errors.Forbidden(path / "values",
                     "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  }
  ValidateName(expression.key(), CheckQualifiedName, path / "key", errors);
  for (int i = 0; i < expression.values_size(); ++i) {
    ValidateName(expression.values(i), CheckLabelValue, path / "values" / i, errors);
  }
}

NameProblems CheckConditionReason(std::string_view reason) {
  const auto is_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  NameProblems problems;
  if (!absl::ascii_isalpha(reason.front()) || !is_word(reason.back()) ||
      !std::ranges::all_of(reason, [&](char c) { return is_word(c) || c == ',' || c == ':'; })) {
    problems.Add(
        "a condition reason must start with alphabetic character, go on with letters, digits, '_', "
        "',' and ':', and not end in ',' or ':'");
  }
  return problems;
}

void ValidateCondition(const meta::v1::Condition& condition, const FieldPath& path,
                       FieldErrors& errors) {
  constexpr std::array<std::string_view, 3> kStatuses = {"False", "True", "Unknown"};
  constexpr std::size_t kMaxReasonSize = 1024;
  constexpr std::size_t kMaxMessageSize = 32768;
  ValidateName(condition.type(), CheckQualifiedName, path / "type", errors);
  if (std::ranges::find(kStatuses, condition.status()) == kStatuses.end()) {
    errors.NotSupported(path / "status", condition.status(), kStatuses);
  }
  if (condition.observed_generation() < 0) {
    errors.Invalid(path / "observedGeneration", condition.observed_generation(),
                   "must be greater than or equal to zero");
  }
  if (IsUnset(condition.last_transition_time())) errors.Required(path / "lastTransitionTime");
  if (condition.reason().empty()) {
    errors.Required(path / "reason");
  } else {
    ValidateName(condition.reason(), CheckConditionReason, path / "reason", errors);
  }
  if (condition.reason().size() > kMaxReasonSize) errors.TooLong(path / "reason", kMaxReasonSize);
  if (condition.message().size() > kMaxMessageSize) {
    errors.TooLong(path / "message", kMaxMessageSize);
  }
}

}  // namespace

void ValidateLabels(const StringMap& labels, const FieldPath& path, FieldErrors& errors) {
  const auto is_bad = [](const StringMap::value_type& label) {
    return !CheckQualifiedName(label.first).empty() || !CheckLabelValue(label.second).empty();
  };
  for (const StringMap::value_type* label : EntriesWhere(labels, is_bad)) {
    ValidateName(label->first, CheckQualifiedName, path, errors);
    ValidateName(label->second, CheckLabelValue, path, errors);
  }
}

void ValidateAnnotations(const StringMap& annotations, const FieldPath& path, FieldErrors& errors) {
  constexpr std::size_t kMaxTotalSize = 256 << 10;
  const auto is_bad = [](const StringMap::value_type& annotation) {
    return !CheckAnnotationKey(annotation.first).empty();
  };
  for (const StringMap::value_type* annotation : EntriesWhere(annotations, is_bad)) {
    ValidateName(annotation->first, CheckAnnotationKey, path, errors);
  }
  std::size_t total = 0;
  for (const auto& [key, value] : annotations) total += key.size() + value.size();
  if (total > kMaxTotalSize) errors.TooLong(path, kMaxTotalSize);
}

void ValidateLabelSelector(const meta::v1::LabelSelector& selector, const FieldPath& path,
                           FieldErrors& errors) {
  ValidateLabels(selector.match_labels(), path / "matchLabels", errors);
  for (int i = 0; i < selector.match_expressions_size(); ++i) {
    ValidateExpression(selector.match_expressions(i), path / "matchExpressions" / i, errors);
  }
}

void ValidateConditions(const google::protobuf::RepeatedPtrField<meta::v1::Condition>& conditions,
                        const FieldPath& path, FieldErrors& errors) {
  std::set<std::string_view> types;
  for (int i = 0; i < conditions.size(); ++i) {
    const std::string& type = conditions[i].type();
    if (!types.insert(type).second) errors.Duplicate(path / i / "type", type);
    ValidateCondition(conditions[i], path / i, errors);
  }
}

}  // namespace keelson
