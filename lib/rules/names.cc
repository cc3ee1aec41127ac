// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/strings.h"

namespace keelson::rules {

NameProblems CheckConfigKey(std::string_view key) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  NameProblems problems;
  if (key.size() > 253) problems.Add("must be no more than 253 characters");
  if (key.empty() || !std::ranges::all_of(key, allowed)) {
    problems.Add("a valid config key must consist of alphanumeric characters, '-', '_' or '.'");
  }
  if (key == ".") {
    problems.Add("must not be '.'");
  } else if (key.starts_with("..")) {
    problems.Add(key == ".." ? "must not be '..'" : "must not start with '..'");
  }
  return problems;
}

bool IsNativeResource(std::string_view name) {
  return name.find('/') == std::string_view::npos ||
         name.find("kubernetes.io/") != std::string_view::npos;
}

bool IsExtendedResource(std::string_view name) {
  return !IsNativeResource(name) && !name.starts_with("requests.") &&
         CheckQualifiedName(Cat("requests.", name)).empty();
}

void ValidateCsiDriverName(std::string_view name, const Field& field) {
  field.Present(name);
  field.MaxLength(name, 63);
  for (const std::string_view problem : CheckDnsSubdomain(absl::AsciiStrToLower(ToAbsl(name)))) {
    field.Invalid(name, problem);
  }
}

}  // namespace keelson::rules
