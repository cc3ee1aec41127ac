// SPDX-License-Identifier: Apache-2.0
#include "runtime/types/name_formats.h"

#include "base/strings.h"
#include "runtime/types/limits.h"

namespace keelson::runtime {
namespace {

constexpr std::string_view kDnsLabelPattern = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
constexpr std::string_view kLabelWordPattern = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

// As in a server's own checks, an empty string passes.
void AddNamePattern(api::Check::Format format, Value& text) {
  const auto limit = [&](int length, std::string_view pattern) {
    text.Ensure("maxLength") = length;
    text.Ensure("pattern") = Cat("^(", pattern, ")?$");
  };
  const std::string subdomain = Cat(kDnsLabelPattern, R"((\.)", kDnsLabelPattern, ")*");
  switch (format) {
    case api::Check::DNS_LABEL:
      return limit(63, kDnsLabelPattern);
    case api::Check::DNS_SUBDOMAIN:
      return limit(253, subdomain);
    case api::Check::QUALIFIED_NAME:
      return limit(253 + 1 + 63, Cat("(", subdomain, "/)?", kLabelWordPattern));
    default:
      return limit(63, kLabelWordPattern);
  }
}

void AddFormatRule(const char* rule, const char* message, Value& node) {
  node.Ensure("x-kubernetes-validations")
      .mutable_array()
      .emplace_back(Value::Map{{"rule", rule}, {"message", message}});
}

void AddLabelsFormat(bool repeats, Value& labels) {
  AddNamePattern(api::Check::LABEL_VALUE, labels.Ensure("additionalProperties"));
  if (repeats) return;
  AddFormatRule("self.all(key, !format.qualifiedName().validate(key).hasValue())",
                "each key must be a qualified name, such as example.com/Tier", labels);
}

void AddSelectorFormat(bool repeats, Value& selector) {
  Value& parts = selector.Ensure("properties");
  AddLabelsFormat(repeats, parts.Ensure("matchLabels"));
  Value& term = parts.Ensure("matchExpressions").Ensure("items");
  Value& fields = term.Ensure("properties");
  AddNamePattern(api::Check::QUALIFIED_NAME, fields.Ensure("key"));
  AddNamePattern(api::Check::LABEL_VALUE, fields.Ensure("values").Ensure("items"));
  fields.Ensure("operator").Ensure("enum") = Value::Array{"In", "NotIn", "Exists", "DoesNotExist"};
  if (repeats) return;
  AddFormatRule("(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
                "values are needed by In and NotIn, and forbidden with any other operator", term);
}

}  // namespace

void AddNameFormat(api::Check::Format format, const FieldPlan& field, bool repeats, Value& node) {
  if (format == api::Check::LABELS) return AddLabelsFormat(repeats, node);
  Value& element = ElementNode(field, node);
  if (format == api::Check::LABEL_SELECTOR) {
    AddSelectorFormat(repeats || field.shape != FieldPlan::Shape::kSingle, element);
  } else if (!IsOpenApiFormat(format)) {
    AddNamePattern(format, element);
  }
}

}  // namespace keelson::runtime
