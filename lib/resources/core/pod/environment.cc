// SPDX-License-Identifier: Apache-2.0
//
// A container's environment, and the facts about a pod that it and volumes can expose.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/rules/choice.h"
#include "keelson/rules/names.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

constexpr std::string_view kSeveralSources = "may not have more than one field specified at a time";

NameProblems CheckVariableName(std::string_view name) {
  NameProblems problems;
  if (!std::ranges::all_of(name, [](char c) { return absl::ascii_isprint(c) && c != '='; })) {
    problems.Add(
        "a valid environment variable name must consist only of printable ASCII characters other "
        "than '='");
  }
  return problems;
}

// A ConfigMapKeySelector or a SecretKeySelector.
template <typename Selector>
void ValidateKeyRef(const Selector& selector, const Field& field) {
  (field / "name").Name(selector.local_object_reference().name(), CheckDnsSubdomain);
  if ((field / "key").Present(selector.key()))
    (field / "key").Name(selector.key(), rules::CheckConfigKey);
}

void ValidateVariable(const core::v1::EnvVar& variable, const Field& parent) {
  const Field name = parent / "name";
  if (name.Present(variable.name())) name.Name(variable.name(), CheckVariableName);
  if (!variable.has_value_from()) return;
  const core::v1::EnvVarSource& from = variable.value_from();
  const Field field = parent / "valueFrom";
  if (from.has_field_ref()) {
    ValidateFieldRef(from.field_ref(), Exposure::kVariable, field / "fieldRef");
  }
  if (from.has_resource_field_ref()) {
    ValidateResourceRef(from.resource_field_ref(), Exposure::kVariable, field / "resourceFieldRef");
  }
  if (from.has_config_map_key_ref()) {
    ValidateKeyRef(from.config_map_key_ref(), field / "configMapKeyRef");
  }
  if (from.has_secret_key_ref()) ValidateKeyRef(from.secret_key_ref(), field / "secretKeyRef");
  if (from.has_file_key_ref()) ValidateVariableFile(from.file_key_ref(), field / "fileKeyRef");
  const int sources = rules::CountSet({from.has_field_ref(), from.has_resource_field_ref(),
                                       from.has_config_map_key_ref(), from.has_secret_key_ref(),
                                       from.has_file_key_ref()});
  if (sources == 0) {
    field.Invalid(
        "",
        "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`");
  } else if (!variable.value().empty()) {
    field.Invalid("", "may not be specified when `value` is not empty");
  } else if (sources > 1) {
    field.Invalid("", kSeveralSources);
  }
}

// Kubernetes checks these names as it does a generateName, so they may end in a hyphen.
void ValidateImportedName(const core::v1::LocalObjectReference& object, const Field& field) {
  const std::string& name = object.name();
  if (!field.Present(name)) return;
  if (name.size() > 1 && name.ends_with('-')) {
    field.Name(Cat(name.substr(0, name.size() - 2), "a"), CheckDnsSubdomain);
  } else {
    field.Name(name, CheckDnsSubdomain);
  }
}

void ValidateDivisor(const core::v1::ResourceFieldSelector& selector, const Field& field) {
  const Quantity divisor = AmountOf(selector.divisor());
  if (divisor.sign() == 0) return;
  const std::string& resource = selector.resource();
  const std::string text = divisor.ToString();
  if (resource.ends_with(".cpu")) {
    if (IsAnyOf(text, {"1m", "1"})) return;
    return field.Invalid(resource,
                         "only divisor's values 1m and 1 are supported with the cpu resource");
  }
  const std::initializer_list<std::string_view> units = {
      "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"};
  if (IsAnyOf(text, units)) return;
  const char* noun = resource.ends_with(".memory")    ? "memory"
                     : resource.ends_with("-storage") ? "local ephemeral storage"
                                                      : "hugepages";
  field.Invalid(resource,
                Cat("only divisor's values ", absl::StrJoin(units, ", ", absl::StreamFormatter()),
                    " are supported with the ", noun, " resource"));
}

}  // namespace

void ValidateFieldRef(const core::v1::ObjectFieldSelector& selector, Exposure exposure,
                      const Field& field) {
  const Field at = field / "fieldPath";
  std::string_view path = selector.field_path();
  if (!at.Present(path)) return;
  const auto refuse = [&](std::string_view why, std::string_view what) {
    at.Invalid(path, Cat("error converting fieldPath: ", why, ": ", Abbreviate(what)));
  };
  if (selector.api_version() != "v1")
    return refuse("unsupported pod version", selector.api_version());
  if (const std::size_t open = path.find("['");
      open != std::string_view::npos && path.substr(open + 2).ends_with("']")) {
    const std::string_view key = path.substr(open + 2, path.size() - open - 4);
    if (path.substr(0, open) == "metadata.labels") {
      field.Name(key, CheckQualifiedName);
    } else if (path.substr(0, open) == "metadata.annotations") {
      field.Name(absl::AsciiStrToLower(ToAbsl(key)), CheckQualifiedName);
    } else {
      refuse("field label does not support subscript", path);
    }
    return;
  }
  if (path == "spec.host") path = "spec.nodeName";
  if (!IsAnyOf(path, {"metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels",
                      "metadata.annotations", "spec.nodeName", "spec.restartPolicy",
                      "spec.serviceAccountName", "spec.schedulerName", "status.phase",
                      "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"})) {
    refuse("field label not supported", path);
  } else if (exposure == Exposure::kFile) {
    at.OneOf(path, {"metadata.annotations", "metadata.labels", "metadata.name",
                    "metadata.namespace", "metadata.uid"});
  } else {
    at.OneOf(path, {"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName",
                    "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP",
                    "status.podIPs"});
  }
}

void ValidateResourceRef(const core::v1::ResourceFieldSelector& selector, Exposure exposure,
                         const Field& field) {
  const std::initializer_list<std::string_view> standard = {
      "limits.cpu",   "limits.ephemeral-storage",   "limits.memory",
      "requests.cpu", "requests.ephemeral-storage", "requests.memory"};
  const std::string& resource = selector.resource();
  const bool known = IsAnyOf(resource, standard) || resource.starts_with("limits.hugepages-") ||
                     resource.starts_with("requests.hugepages-");
  if (known) ValidateDivisor(selector, field / "divisor");
  if (exposure == Exposure::kFile &&
      !(field / "containerName").Present(selector.container_name())) {
    return;
  }
  if ((field / "resource").Present(resource) && !known) {
    (field / "resource").NotSupported(resource, standard);
  }
}

void ValidateEnvironment(const core::v1::Container& container, const Field& field) {
  (field / "env").Each(container.env(), ValidateVariable);
  const Field list = field / "envFrom";
  list.Each(container.env_from(), [&](const core::v1::EnvFromSource& from, const Field& at) {
    (at / "prefix").Name(from.prefix(), CheckVariableName);
    if (from.has_config_map_ref()) {
      ValidateImportedName(from.config_map_ref().local_object_reference(),
                           at / "configMapRef" / "name");
    }
    if (from.has_secret_ref()) {
      ValidateImportedName(from.secret_ref().local_object_reference(), at / "secretRef" / "name");
    }
    if (from.has_config_map_ref() == from.has_secret_ref()) {
      list.Invalid("", from.has_secret_ref()
                           ? kSeveralSources
                           : "must specify one of: `configMapRef` or `secretRef`");
    }
  });
}

}  // namespace keelson::resources
