// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/json_stream.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/selector.h"
#include "keelson/meta/validation.h"
#include "meta/selector_limits.h"

namespace keelson {
namespace {

using LabelOperator = LabelSelector::Operator;
using LabelRequirement = LabelSelector::Requirement;

class LabelSelectorParser {
 public:
  explicit LabelSelectorParser(std::string_view text) : rest_(text) { Advance(); }

  absl::StatusOr<std::vector<LabelRequirement>> Parse() {
    std::vector<LabelRequirement> requirements;
    if (token_.empty()) return requirements;
    do {
      if (requirements.size() == kMaxSelectorRequirements) return TooManyRequirementsError("label");
      KEELSON_RETURN_IF_ERROR(ParseRequirement(requirements.emplace_back()));
    } while (Accept(","));
    if (!token_.empty()) return Unexpected("',' or the end");
    return requirements;
  }

 private:
  static constexpr std::string_view kSpaces = " \t\r\n";
  static constexpr std::string_view kDelimiters = " \t\r\n=!(),<>";

  void Advance() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpaces), rest_.size()));
    std::size_t size = rest_.find_first_of(kDelimiters);
    is_word_ = size != 0 && !rest_.empty();
    if (size == 0) size = rest_.starts_with("==") || rest_.starts_with("!=") ? 2 : 1;
    token_ = rest_.substr(0, size);
    rest_.remove_prefix(token_.size());
  }

  bool Accept(std::string_view token) {
    if (token_ != token) return false;
    Advance();
    return true;
  }

  bool AtRequirementEnd() const { return token_.empty() || token_ == ","; }

  // Empty when no word comes next, which is a valid value.
  std::string TakeWord() {
    if (!is_word_) return "";
    std::string word(token_);
    Advance();
    return word;
  }

  absl::Status Unexpected(std::string_view expected) const {
    return BadRequestError(Cat("unable to parse requirement: found ",
                               token_.empty() ? "the end" : Quote(Abbreviate(token_)),
                               ", expected: ", expected));
  }

  static absl::Status Check(std::string_view what, std::string_view text, NameRule rule) {
    const NameProblems problems = rule(text);
    if (problems.empty()) return absl::OkStatus();
    return BadRequestError(Cat("unable to parse requirement: label ", what, ": Invalid value: ",
                               Quote(Abbreviate(text)), ": ", *problems.begin()));
  }

  absl::Status ParseRequirement(LabelRequirement& requirement) {
    const bool negated = Accept("!");
    if (!is_word_) return Unexpected("a label key");
    requirement.key = TakeWord();
    KEELSON_RETURN_IF_ERROR(Check("key", requirement.key, CheckQualifiedName));
    if (negated || AtRequirementEnd()) {
      requirement.op = negated ? LabelOperator::kDoesNotExist : LabelOperator::kExists;
      return absl::OkStatus();
    }
    KEELSON_RETURN_IF_ERROR(ParseComparison(requirement));
    for (const std::string& value : requirement.values) {
      KEELSON_RETURN_IF_ERROR(Check("value", value, CheckLabelValue));
    }
    return absl::OkStatus();
  }

  absl::Status ParseComparison(LabelRequirement& requirement) {
    const std::string_view op = token_;
    if (Accept("in") || Accept("notin")) {
      requirement.op = op == "in" ? LabelOperator::kIn : LabelOperator::kNotIn;
      return ParseSet(requirement.values);
    }
    if (Accept("=") || Accept("==") || Accept("!=")) {
      requirement.op = op == "!=" ? LabelOperator::kNotIn : LabelOperator::kIn;
    } else if (Accept(">") || Accept("<")) {
      requirement.op = op == ">" ? LabelOperator::kGreaterThan : LabelOperator::kLessThan;
      if (!ParseJsonInt(token_)) return Unexpected("an integer");
    } else {
      return Unexpected("in, notin, =, ==, !=, > or <");
    }
    requirement.values.push_back(TakeWord());
    return absl::OkStatus();
  }

  absl::Status ParseSet(std::vector<std::string>& values) {
    if (!Accept("(")) return Unexpected("'('");
    do {
      if (++set_values_ > kMaxSelectorValues) {
        return BadRequestError(
            Cat("the label selector has more than ", kMaxSelectorValues, " values in its sets"));
      }
      values.push_back(TakeWord());
    } while (Accept(","));
    return Accept(")") ? absl::OkStatus() : Unexpected("',' or ')'");
  }

  std::string_view rest_;
  std::string_view token_;  // Empty at the end.
  bool is_word_ = false;
  std::size_t set_values_ = 0;
};

void Canonicalize(std::vector<LabelRequirement>& requirements) {
  for (LabelRequirement& requirement : requirements) {
    std::vector<std::string>& values = requirement.values;
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
  }
  std::ranges::sort(requirements, [](const LabelRequirement& a, const LabelRequirement& b) {
    return std::tie(a.key, a.op, a.values) < std::tie(b.key, b.op, b.values);
  });
}

LabelOperator LabelOperatorNamed(std::string_view name) {
  if (name == "In") return LabelOperator::kIn;
  if (name == "NotIn") return LabelOperator::kNotIn;
  return name == "Exists" ? LabelOperator::kExists : LabelOperator::kDoesNotExist;
}

bool IsMetBy(const LabelRequirement& requirement, std::optional<std::string_view> value) {
  const std::vector<std::string>& values = requirement.values;
  switch (requirement.op) {
    case LabelOperator::kIn:
      return value && std::binary_search(values.begin(), values.end(), *value);
    case LabelOperator::kNotIn:
      return !value || !std::binary_search(values.begin(), values.end(), *value);
    case LabelOperator::kExists:
      return value.has_value();
    case LabelOperator::kDoesNotExist:
      return !value;
    case LabelOperator::kGreaterThan:
    case LabelOperator::kLessThan:
      break;
  }
  const std::optional<std::int64_t> number = ParseJsonInt(value.value_or(""));
  const std::optional<std::int64_t> bound = ParseJsonInt(values.front());
  return number && (requirement.op == LabelOperator::kLessThan ? number < bound : number > bound);
}

std::string TextOf(const LabelRequirement& requirement) {
  const auto& [key, op, values] = requirement;
  switch (op) {
    case LabelOperator::kExists:
      return key;
    case LabelOperator::kDoesNotExist:
      return Cat("!", key);
    case LabelOperator::kGreaterThan:
      return Cat(key, ">", values.front());
    case LabelOperator::kLessThan:
      return Cat(key, "<", values.front());
    case LabelOperator::kIn:
    case LabelOperator::kNotIn:
      break;
  }
  const bool in = op == LabelOperator::kIn;
  if (values.size() == 1) return Cat(key, in ? "=" : "!=", values.front());
  return Cat(key, in ? " in (" : " notin (", absl::StrJoin(values, ","), ")");
}

}  // namespace

absl::StatusOr<LabelSelector> LabelSelector::Parse(std::string_view text) {
  LabelSelector selector;
  KEELSON_ASSIGN_OR_RETURN(selector.requirements_, LabelSelectorParser(text).Parse());
  Canonicalize(selector.requirements_);
  return selector;
}

absl::StatusOr<LabelSelector> LabelSelector::From(const meta::v1::LabelSelector& selector) {
  FieldErrors errors;
  ValidateLabelSelector(selector, {}, errors);
  if (!errors.empty()) {
    return BadRequestError(Cat("invalid label selector: ", errors.begin()->ToString()));
  }
  LabelSelector result = Equal(selector.match_labels());
  for (const meta::v1::LabelSelectorRequirement& expression : selector.match_expressions()) {
    result.requirements_.push_back({expression.key(),
                                    LabelOperatorNamed(expression.operator_()),
                                    {expression.values().begin(), expression.values().end()}});
  }
  Canonicalize(result.requirements_);
  return result;
}

LabelSelector LabelSelector::Equal(const StringMap& labels) {
  LabelSelector selector;
  selector.requirements_.reserve(labels.size());
  for (const auto& [key, value] : labels) {
    selector.requirements_.push_back({key, Operator::kIn, {value}});
  }
  Canonicalize(selector.requirements_);
  return selector;
}

bool LabelSelector::Matches(const StringMap& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    const auto label = labels.find(requirement.key);
    return label == labels.end() ? IsMetBy(requirement, std::nullopt)
                                 : IsMetBy(requirement, label->second);
  });
}

bool LabelSelector::Matches(const ValueLookup& label) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    return IsMetBy(requirement, label(requirement.key));
  });
}

std::string LabelSelector::ToString() const {
  return absl::StrJoin(requirements_, ",", [](std::string* out, const Requirement& requirement) {
    *out += TextOf(requirement);
  });
}

}  // namespace keelson
