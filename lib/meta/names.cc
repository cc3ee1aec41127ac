// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "absl/strings/ascii.h"
#include "keelson/meta/validation.h"

namespace keelson {
namespace {

constexpr std::size_t kMaxLabelSize = 63;
constexpr std::size_t kMaxSubdomainSize = 253;
constexpr std::string_view kLabelTooLong = "must be no more than 63 characters";

// Clients match on the words of each rule, up to its example.
constexpr std::string_view kBadKeyPrefix =
    "prefix part a lowercase RFC 1123 subdomain must consist of lower case alphanumeric "
    "characters, '-' or '.', and must start and end with an alphanumeric character (e.g. "
    "'example.com')";
constexpr std::string_view kBadSubdomain = kBadKeyPrefix.substr(kBadKeyPrefix.find("a lowercase"));

bool IsLowerOrDigit(char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c); }

bool HasDnsLabelForm(std::string_view text) {
  return !text.empty() && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, [](char c) { return IsLowerOrDigit(c) || c == '-'; });
}

bool HasSubdomainForm(std::string_view text) {
  for (std::size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.')) {
    if (!HasDnsLabelForm(text.substr(0, dot))) return false;
    text.remove_prefix(dot + 1);
  }
  return HasDnsLabelForm(text);
}

// The form of a label's value, and of its key after the prefix.
bool HasWordForm(std::string_view text) {
  return !text.empty() && absl::ascii_isalnum(text.front()) && absl::ascii_isalnum(text.back()) &&
         std::ranges::all_of(text, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
         });
}

NameProblems CheckKeyPrefix(std::string_view prefix) {
  NameProblems problems;
  if (prefix.size() > kMaxSubdomainSize) {
    problems.Add("prefix part must be no more than 253 characters");
  }
  if (prefix.empty()) {
    problems.Add("prefix part must be non-empty");
  } else if (!HasSubdomainForm(prefix)) {
    problems.Add(kBadKeyPrefix);
  }
  return problems;
}

}  // namespace

NameProblems CheckDnsLabel(std::string_view name) {
  NameProblems problems;
  if (name.size() > kMaxLabelSize) problems.Add(kLabelTooLong);
  if (HasDnsLabelForm(name)) return problems;
  problems.Add(
      HasSubdomainForm(name)
          ? "must not contain dots"
          : "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', "
            "and must start and end with an alphanumeric character (e.g. 'web-1')");
  return problems;
}

NameProblems CheckDns1035Label(std::string_view name) {
  NameProblems problems;
  if (name.size() > kMaxLabelSize) problems.Add(kLabelTooLong);
  if (!HasDnsLabelForm(name) || !absl::ascii_islower(name.front())) {
    problems.Add(
        "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an "
        "alphabetic character, and end with an alphanumeric character (e.g. 'web-1')");
  }
  return problems;
}

NameProblems CheckDnsSubdomain(std::string_view name) {
  NameProblems problems;
  if (name.size() > kMaxSubdomainSize) problems.Add("must be no more than 253 characters");
  if (!HasSubdomainForm(name)) problems.Add(kBadSubdomain);
  return problems;
}

NameProblems CheckQualifiedName(std::string_view name) {
  NameProblems problems;
  if (const std::size_t slash = name.find('/'); slash != std::string_view::npos) {
    if (slash != name.rfind('/')) {
      problems.Add(
          "a qualified name must consist of alphanumeric characters, '-', '_' or '.', and must "
          "start and end with an alphanumeric character, after at most one prefix (e.g. "
          "'example.com/tier')");
      return problems;
    }
    problems = CheckKeyPrefix(name.substr(0, slash));
    name.remove_prefix(slash + 1);
  }
  if (name.empty()) problems.Add("name part must be non-empty");
  if (name.size() > kMaxLabelSize) problems.Add("name part must be no more than 63 characters");
  if (!HasWordForm(name)) {
    problems.Add(
        "name part must consist of alphanumeric characters, '-', '_' or '.', and must start and "
        "end with an alphanumeric character (e.g. 'Tier')");
  }
  return problems;
}

NameProblems CheckLabelValue(std::string_view value) {
  NameProblems problems;
  if (value.size() > kMaxLabelSize) problems.Add(kLabelTooLong);
  if (!value.empty() && !HasWordForm(value)) {
    problems.Add(
        "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or "
        "'.', and must start and end with an alphanumeric character (e.g. 'v1.2_b')");
  }
  return problems;
}

NameProblems CheckPathSegmentName(std::string_view name) {
  NameProblems problems;
  if (name == ".") problems.Add("may not be '.'");
  if (name == "..") problems.Add("may not be '..'");
  if (name.find('/') != std::string_view::npos) problems.Add("may not contain '/'");
  if (name.find('%') != std::string_view::npos) problems.Add("may not contain '%'");
  return problems;
}

void ValidateName(std::string_view name, NameRule rule, const FieldPath& path,
                  FieldErrors& errors) {
  for (const std::string_view problem : rule(name)) errors.Invalid(path, name, problem);
}

}  // namespace keelson
