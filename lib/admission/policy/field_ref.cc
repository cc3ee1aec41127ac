// SPDX-License-Identifier: Apache-2.0
#include "admission/policy/field_ref.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"

namespace keelson::admission {
namespace {

constexpr std::string_view kPathDigits = "0123456789";

// Each Skip function takes one step off the front of `rest`, and says what is wrong with it.

std::string_view SkipPathWord(std::string_view& rest) {
  constexpr std::string_view kEnds = " \t\r\n.,[]$@{}";
  while (!rest.empty() && kEnds.find(rest.front()) == std::string_view::npos) {
    rest.remove_prefix(rest.front() == '\\' && rest.size() > 1 ? 2 : 1);
  }
  return {};
}

std::string_view SkipPathNumber(std::string_view& rest) {
  const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789.", 1));
  rest.remove_prefix(number.size());
  const bool valid = number.find_first_of(kPathDigits) != std::string_view::npos &&
                     std::ranges::count(number, '.') < 2;
  return valid ? "" : "cannot parse number";
}

std::string_view SkipPathUntil(std::string_view& rest, std::string_view end,
                               std::string_view problem) {
  const std::size_t at = rest.find(end, 1);
  if (at == std::string_view::npos) return problem;
  rest.remove_prefix(at + end.size());
  return {};
}

// `*`, a quoted key, an index or a slice.
bool IsSubscript(std::string_view text) {
  if (text == "*" || (text.size() > 1 && text.front() == '\'' && text.back() == '\'')) return true;
  if (std::ranges::count(text, ':') > 2) return false;
  for (const absl::string_view bound : absl::StrSplit(ToAbsl(text), ':')) {
    const std::size_t sign = bound.size() > 1 && bound.front() == '-' ? 1 : 0;
    if (ToStd(bound).find_first_not_of(kPathDigits, sign) != std::string_view::npos) return false;
  }
  return true;
}

std::string_view SkipPathBrackets(std::string_view& rest) {
  if (rest.starts_with("[?(")) return SkipPathUntil(rest, ")]", "unterminated filter");
  const std::string_view inside = rest.substr(1, rest.find(']') - 1);
  for (const absl::string_view part : absl::StrSplit(ToAbsl(inside), ',')) {
    if (!IsSubscript(ToStd(absl::StripAsciiWhitespace(part)))) return "invalid array index";
  }
  return SkipPathUntil(rest, "]", "unterminated array");
}

std::string_view SkipPathStep(std::string_view& rest) {
  const char first = rest.front();
  if (first == '[') return SkipPathBrackets(rest);
  if (first == '"' || first == '\'') {
    return SkipPathUntil(rest, rest.substr(0, 1), "unterminated quoted string");
  }
  if (first == '+' || first == '-' || absl::ascii_isdigit(first)) return SkipPathNumber(rest);
  if (first == '_' || absl::ascii_isalpha(first) || !absl::ascii_isascii(first)) {
    return SkipPathWord(rest);
  }
  if (rest.starts_with("..")) {
    rest.remove_prefix(2);
    return rest.starts_with("..") ? "invalid multiple recursive descent" : "";
  }
  rest.remove_prefix(1);
  if (first == '.') return SkipPathWord(rest);
  return first == ' ' || first == '@' || first == '$' ? "" : "unrecognized character in action";
}

}  // namespace

std::string_view FieldRefProblem(std::string_view path) {
  while (!path.empty()) {
    if (const std::string_view problem = SkipPathStep(path); !problem.empty()) return problem;
  }
  return {};
}

}  // namespace keelson::admission
