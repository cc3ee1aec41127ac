// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "keelson/runtime/custom_schema.h"

namespace keelson::structural {
namespace {

struct DefaultChecker {
  void CheckOwn(const CustomSchema& schema, bool in_metadata, const FieldPath& path) const {
    const Value& value = *schema.default_value;
    Value pruned = value;
    DecodeReport report;
    if (const absl::Status status = Prune(schema, pruned, &report); !status.ok()) {
      return errors.Invalid(path, value, ToStd(status.message()));
    }
    if (!in_metadata && !report.unknown_fields.empty()) {
      errors.Invalid(
          path, value,
          Cat("must not have unknown fields, such as ", Quote(report.unknown_fields.front())));
    }
    ValidateEmbedded(schema, value, path, errors);
    ValidateValue(schema, value, nullptr, path, budget, errors);
  }

  void Check(const CustomSchema& schema, bool in_metadata, const FieldPath& path) const {
    if (budget.left < 0) return;
    if (schema.default_value) CheckOwn(schema, in_metadata, path / "default");
    if (schema.items) Check(*schema.items, in_metadata, path / "items");
    const bool is_resource = schema.embedded_resource || &schema == &root;
    for (const auto& [name, property] : schema.properties) {
      Check(*property, in_metadata || (is_resource && name == "metadata"),
            (path / "properties").Key(name));
    }
  }

  const CustomSchema& root;
  ValidationBudget& budget;
  FieldErrors& errors;
};

}  // namespace

void ValidateDefaults(const CustomSchema& root, const FieldPath& path, ValidationBudget& budget,
                      FieldErrors& errors) {
  DefaultChecker{root, budget, errors}.Check(root, /*in_metadata=*/false, path);
}

}  // namespace keelson::structural
