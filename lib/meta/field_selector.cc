// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/selector.h"
#include "meta/selector_limits.h"

namespace keelson {
namespace {

bool NeedsSelectorEscape(char c) { return c == '\\' || c == ',' || c == '='; }

absl::Status BadFieldTerm(std::string_view term, std::string_view why) {
  return BadRequestError(Cat("invalid field selector: ", why, " in ", Quote(Abbreviate(term))));
}

// Removes and returns the text before the first comma that is not escaped.
std::string_view TakeFieldTerm(std::string_view& text) {
  std::size_t end = 0;
  while (end < text.size() && text[end] != ',') end += text[end] == '\\' ? 2 : 1;
  const std::string_view term = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return term;
}

absl::StatusOr<FieldSelector::Requirement> ParseFieldTerm(std::string_view term) {
  std::size_t at = term.find('=');
  if (at == std::string_view::npos)
    return BadFieldTerm(term, "can't understand a term without =, == or !=");
  FieldSelector::Requirement requirement;
  requirement.equal = at == 0 || term[at - 1] != '!';
  requirement.field = term.substr(0, requirement.equal ? at : at - 1);
  at += requirement.equal && term.substr(at).starts_with("==") ? 2 : 1;
  for (; at < term.size(); ++at) {
    if (term[at] == '=') return BadFieldTerm(term, "unescaped character in value: '='");
    if (term[at] == '\\') {
      ++at;
      if (at == term.size() || !NeedsSelectorEscape(term[at])) {
        return BadFieldTerm(term, "invalid escape sequence");
      }
    }
    requirement.value += term[at];
  }
  return requirement;
}

}  // namespace

FieldSelector::FieldSelector(std::vector<Requirement> requirements)
    : requirements_(std::move(requirements)) {}

absl::StatusOr<FieldSelector> FieldSelector::Parse(std::string_view text) {
  std::vector<Requirement> requirements;
  while (!text.empty()) {
    const std::string_view term = TakeFieldTerm(text);
    if (term.empty()) continue;
    KEELSON_ASSIGN_OR_RETURN(Requirement requirement, ParseFieldTerm(term));
    if (requirement.field.empty() && requirement.value.empty()) continue;
    if (requirements.size() == kMaxSelectorRequirements) return TooManyRequirementsError("field");
    requirements.push_back(std::move(requirement));
  }
  return FieldSelector(std::move(requirements));
}

bool FieldSelector::Matches(const ValueLookup& field) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    return (field(requirement.field).value_or("") == requirement.value) == requirement.equal;
  });
}

std::optional<std::string_view> FieldSelector::RequiredValue(std::string_view field) const {
  for (const Requirement& requirement : requirements_) {
    if (requirement.equal && requirement.field == field) return requirement.value;
  }
  return std::nullopt;
}

std::string FieldSelector::ToString() const {
  std::string text;
  for (const Requirement& requirement : requirements_) {
    Append(text, text.empty() ? "" : ",", requirement.field, requirement.equal ? "=" : "!=");
    for (const char c : requirement.value) {
      if (NeedsSelectorEscape(c)) text += '\\';
      text += c;
    }
  }
  return text;
}

}  // namespace keelson
