// SPDX-License-Identifier: Apache-2.0
#include "admission/matching/rule_validation.h"

#include <string>

#include "base/strings.h"

namespace keelson::admission {
namespace {

void ValidatePatterns(const rules::List<std::string>& patterns, std::string_view noun,
                      const rules::Field& field) {
  if (patterns.empty()) field.Required();
  if (patterns.size() > 1 && rules::Contains(patterns, "*")) {
    field.Invalid(rules::ShownValue(patterns),
                  Cat("if '*' is present, must not specify other ", noun));
  }
}

// As in Kubernetes, a pattern is refused only for a wildcard that comes before it.
void ValidateResourcePatterns(const rules::List<std::string>& patterns, const rules::Field& field) {
  if (patterns.empty()) field.Required();
  absl::flat_hash_set<std::string> seen;
  bool ends_in_plain_name = false;
  field.Each(patterns, [&](const std::string& pattern, const rules::Field& item) {
    if (!item.Present(pattern)) return;
    if (const std::size_t slash = pattern.find('/'); slash == std::string::npos) {
      ends_in_plain_name = pattern != "*";
    } else {
      for (const std::string& wider :
           {pattern.substr(0, slash) + "/*", "*" + pattern.substr(slash)}) {
        if (!seen.contains(wider)) continue;
        item.Invalid(pattern, Cat("if '", Abbreviate(wider), "' is present, must not specify ",
                                  Abbreviate(pattern)));
      }
    }
    seen.insert(pattern);
  });
  if (patterns.size() > 1 && seen.contains("*/*")) {
    field.Invalid(rules::ShownValue(patterns),
                  "if '*/*' is present, must not specify other resources");
  }
  if (ends_in_plain_name && seen.contains("*")) {
    field.Invalid(rules::ShownValue(patterns),
                  "if '*' is present, must not specify other resources without subresources");
  }
}

}  // namespace

void ValidateRuleWithOperations(const admissionregistration::v1::RuleWithOperations& rule,
                                const rules::Field& field) {
  ValidatePatterns(rule.operations(), "operations", field / "operations");
  (field / "operations")
      .Each(rule.operations(), [](const std::string& operation, const rules::Field& item) {
        item.OneOf(operation, {"*", "CONNECT", "CREATE", "DELETE", "UPDATE"});
      });
  const admissionregistration::v1::Rule& resources = rule.rule();
  ValidatePatterns(resources.api_groups(), "API groups", field / "apiGroups");
  ValidatePatterns(resources.api_versions(), "API versions", field / "apiVersions");
  (field / "apiVersions")
      .Each(resources.api_versions(),
            [](const std::string& version, const rules::Field& item) { item.Present(version); });
  ValidateResourcePatterns(resources.resources(), field / "resources");
  if (resources.has_scope()) {
    (field / "scope").OneOf(resources.scope(), {"*", "Cluster", "Namespaced"});
  }
}

}  // namespace keelson::admission
