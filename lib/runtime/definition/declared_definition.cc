// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/strings.h"
#include "keelson/meta/validation.h"
#include "keelson/runtime/custom_schema.h"
#include "keelson/runtime/definition.h"
#include "keelson/runtime/type_check.h"
#include "keelson/runtime/version.h"
#include "runtime/conversion/counterparts.h"
#include "runtime/definition/paths.h"
#include "runtime/json/kept_json.h"
#include "runtime/types/annotations.h"
#include "runtime/types/descriptor_memo.h"

namespace keelson {
namespace runtime {
namespace {

constexpr int kMostSelectableFields = 8;
constexpr std::size_t kLongestDeprecationWarning = 256;

const api::KindOptions& KindOptionsOf(const Descriptor& kind) {
  return kind.options().GetExtension(api::kind);
}

// Makes one entry of `spec.versions`. What a version has from the stored one is left out where it
// does not fit, and what it states itself is then a fault.
class VersionDescriber {
 public:
  VersionDescriber(const Descriptor& own, const Descriptor& stored,
                   std::vector<std::string>& faults)
      : own_(own), stored_(stored), options_(KindOptionsOf(own)), faults_(faults) {}

  Value Run() && {
    version_ = Value::Map{
        {"name", options_.version()}, {"served", options_.served()}, {"storage", is_stored()}};
    version_.Ensure("schema").Ensure("openAPIV3Schema") = StructuralSchemaOf(own_);
    CheckNames();
    CheckDefaults();
    AddDeprecation();
    AddStatus();
    AddScale();
    AddColumns();
    AddSelectable();
    return std::move(version_);
  }

 private:
  bool is_stored() const { return &own_ == &stored_; }
  const Value& schema() const { return version_["schema"]["openAPIV3Schema"]; }
  void Fault(std::string_view why) { faults_.push_back(Cat(own_.full_name(), ": ", why)); }

  bool Accept(const absl::Status& status, bool stated) {
    if (!status.ok() && stated) Fault(ToStd(status.message()));
    return status.ok();
  }

  std::string Inherited(const std::string& path) const {
    return PathInVersion(own_, stored_, WithLeadingDot(path));
  }

  void CheckNames() {
    if (options_.plural().empty()) return;
    const Kind& kind = KindOf(own_);
    FieldErrors errors;
    structural::ValidateKindName(kind.gvk.kind, "kind", errors);
    ValidateName(kind.gvk.version, CheckDns1035Label, "version", errors);
    ValidateName(kind.plural, CheckDns1035Label, "plural", errors);
    ValidateName(kind.singular, CheckDns1035Label, "singular", errors);
    for (const std::string& name : kind.short_names) {
      ValidateName(name, CheckDns1035Label, "short_names", errors);
    }
    for (const std::string& name : kind.categories) {
      ValidateName(name, CheckDns1035Label, "categories", errors);
    }
    for (const FieldError& error : errors) Fault(error.ToString());
  }

  void CheckDefaults() {
    structural::Patterns patterns;
    const auto compiled = structural::CustomSchema::Compile(schema(), patterns);
    if (!Accept(compiled.status(), /*stated=*/true)) return;
    structural::ValidationBudget budget;
    FieldErrors errors;
    structural::ValidateDefaults(**compiled, {}, budget, errors);
    for (const FieldError& error : errors) faults_.push_back(FaultInSchema(own_, error));
  }

  void AddDeprecation() {
    const std::string& warning = options_.deprecation_warning();
    if (options_.deprecated() || !warning.empty()) version_.Ensure("deprecated") = true;
    if (!warning.empty()) version_.Ensure("deprecationWarning") = warning;
    if (warning.size() > kLongestDeprecationWarning ||
        std::any_of(warning.begin(), warning.end(), absl::ascii_iscntrl)) {
      Fault(Cat("`deprecation_warning` must be one line of at most ", kLongestDeprecationWarning,
                " bytes"));
    }
  }

  void AddStatus() {
    const bool stated = options_.has_status();
    if ((stated ? options_ : KindOptionsOf(stored_)).status()) {
      Accept(AddStatusSubresource(own_, version_), stated);
    }
  }

  void AddScale() {
    const bool stated = options_.has_scale();
    if (!stated && !KindOptionsOf(stored_).has_scale()) return;
    api::KindOptions::Scale scale = (stated ? options_ : KindOptionsOf(stored_)).scale();
    if (!stated) {
      scale.set_spec(Inherited(scale.spec()));
      scale.set_status(Inherited(scale.status()));
      if (scale.has_selector()) scale.set_selector(Inherited(scale.selector()));
      if (scale.selector().empty()) scale.clear_selector();
    }
    const absl::StatusOr<Value> entry = DescribeScale(scale, schema());
    if (Accept(entry.status(), stated)) version_.Ensure("subresources").Ensure("scale") = *entry;
  }

  void AddColumns() {
    const bool stated = !options_.columns().empty();
    for (const auto& column : (stated ? options_ : KindOptionsOf(stored_)).columns()) {
      const absl::StatusOr<Value> entry =
          DescribeColumn({column.name(), stated ? column.path() : Inherited(column.path()),
                          column.type(), column.description(), column.priority()},
                         SchemaOf(own_), /*checked=*/true);
      if (!Accept(entry.status(), stated)) continue;
      version_.Ensure("additionalPrinterColumns").mutable_array().push_back(*entry);
    }
  }

  void AddSelectable() {
    if (!is_stored() && !options_.selectable().empty()) {
      Fault("`selectable` is for the stored version, which gives it to the others");
    }
    if (options_.selectable_size() > kMostSelectableFields) {
      Fault(Cat("at most ", kMostSelectableFields, " fields can be selectable"));
    }
    for (const std::string& path : KindOptionsOf(stored_).selectable()) {
      const absl::StatusOr<Value> entry =
          DescribeSelectable(is_stored() ? path : Inherited(path), schema());
      if (!Accept(entry.status(), is_stored())) continue;
      Value::Array& fields = version_.Ensure("selectableFields").mutable_array();
      if (std::ranges::find(fields, *entry) == fields.end()) fields.push_back(*entry);
    }
  }

  const Descriptor& own_;
  const Descriptor& stored_;
  const api::KindOptions& options_;
  std::vector<std::string>& faults_;
  Value version_;
};

// Why `own` cannot be a further version beside the `known` ones, the first of which is stored.
std::string FaultAsVersion(const Descriptor& own, const std::vector<const Descriptor*>& known) {
  const Kind& kind = KindOf(own);
  const Kind& stored = KindOf(*known.front());
  const std::string where = Cat(own.full_name(), ": ");
  if (kind.gvk.group_kind() != stored.gvk.group_kind() || kind.plural != stored.plural ||
      kind.namespaced != stored.namespaced || PlanOf(own).metadata == nullptr) {
    return Cat(where, "it needs metadata, and the group, kind, plural and scope of ",
               known.front()->full_name());
  }
  for (const Descriptor* other : known) {
    if (KindOf(*other).gvk.version != kind.gvk.version) continue;
    return Cat(where, "the version ", Quote(kind.gvk.version), " is taken by ", other->full_name());
  }
  if (!KindOptionsOf(own).versions().empty()) return where + "`versions` is for the stored version";
  FieldConverter::Builder unused;
  return std::string(AddStoredNames(own, *known.front(), unused).message());
}

void DeclareDefinition(const Descriptor& stored, DeclaredDefinition& result) {
  std::vector<std::string>& faults = result.faults;
  std::vector<const Descriptor*> messages = {&stored};
  for (const std::string& name : KindOptionsOf(stored).versions()) {
    const Descriptor* other = FindVersionMessage(stored, name);
    std::string why = other == nullptr ? Cat(stored.full_name(), ": ", MissingVersionFault(name))
                                       : FaultAsVersion(*other, messages);
    why.empty() ? messages.push_back(other) : faults.push_back(std::move(why));
  }
  Value::Array versions;
  for (const Descriptor* message : messages) {
    const std::vector<std::string>& of_type = FaultsOf(*message);
    faults.insert(faults.end(), of_type.begin(), of_type.end());
    if (of_type.empty()) versions.push_back(VersionDescriber(*message, stored, faults).Run());
  }
  if (!faults.empty()) return;
  result.versions = std::move(versions);
  result.messages = std::move(messages);
}

}  // namespace
}  // namespace runtime

const DeclaredDefinition& DefinitionOf(const google::protobuf::Descriptor& kind) {
  static auto* const kDefinitions = new runtime::DescriptorMemo<DeclaredDefinition>;
  return kDefinitions->Get(kind, [&](auto& memo) {
    DeclaredDefinition& result = memo.Start(kind).first;
    const runtime::MessagePlan& plan = runtime::PlanOf(kind);
    if (runtime::IsBuiltIn(*kind.file()) || runtime::IsLossless(plan)) return;
    if (plan.metadata == nullptr) return;
    runtime::DeclareDefinition(kind, result);
  });
}

std::string FaultInSchema(const google::protobuf::Descriptor& kind, const FieldError& error) {
  std::string where(kind.full_name());
  std::string path;
  const runtime::MessagePlan* holder = &runtime::PlanOf(kind);
  absl::string_view rest = error.field;
  for (;; absl::ConsumePrefix(&rest, ".")) {
    if (absl::ConsumePrefix(&rest, "items") || absl::ConsumePrefix(&rest, "additionalProperties")) {
      path += "[*]";
      continue;
    }
    if (holder == nullptr || !absl::StartsWith(rest, "properties[")) break;
    const std::size_t start = rest.find('[') + 1;
    const std::string_view name = ToStd(rest.substr(start, rest.find(']') - start));
    const auto found = holder->members.find(name);
    if (found == holder->members.end() || found->second.field == nullptr) break;
    const runtime::FieldPlan& field = *found->second.field;
    if (!runtime::IsBuiltIn(*field.descriptor->file())) where = field.descriptor->full_name();
    holder = field.element().message;
    Append(path, ".", name);
    rest.remove_prefix(start + name.size() + 1);
  }
  const char* part = absl::ConsumePrefix(&rest, "x-kubernetes-validations") ? "rules" : "";
  return Cat(where, ": ", part, rest.empty() ? "the schema" : rest, path.empty() ? "" : " at ",
             path, ": ", error.message);
}

}  // namespace keelson
