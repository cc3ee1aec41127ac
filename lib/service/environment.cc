// SPDX-License-Identifier: Apache-2.0
#include "keelson/service/environment.h"

#include <optional>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "service/downward.h"
#include "service/variables.h"

namespace keelson {
namespace {

absl::Status Within(std::string_view where, const absl::Status& error) {
  return error.ok() ? error : absl::Status(error.code(), Cat(where, ": ", error.message()));
}

// The data of ConfigMaps or of Secrets. Each is fetched once, so that its keys agree.
template <typename Source>
class FetchedData {
 public:
  using Fetch = std::function<absl::StatusOr<Source>(const std::string&)>;
  using Data = std::map<std::string, std::string>;

  FetchedData(std::string_view kind, const Fetch& fetch) : kind_(kind), fetch_(fetch) {}

  // Empty when the object is optional and missing.
  template <typename Reference>
  absl::StatusOr<const Data*> All(const Reference& reference) {
    const std::string& name = reference.local_object_reference().name();
    const auto [entry, added] = fetched_.try_emplace(name);
    auto& [status, data] = entry->second;
    if (added) {
      const absl::StatusOr<Source> found = fetch_ ? fetch_(name) : absl::NotFoundError("not found");
      status = Within(Cat(kind_, " ", Quote(name)), found.status());
      if (found.ok()) {
        for (const auto& item : found->data()) data.emplace(item.first, item.second);
      }
    }
    if (status.ok() || (absl::IsNotFound(status) && reference.optional())) return &data;
    return status;
  }

  template <typename Selector>
  absl::StatusOr<std::optional<std::string>> One(const Selector& selector) {
    KEELSON_ASSIGN_OR_RETURN(const Data* data, All(selector));
    if (const auto found = data->find(selector.key()); found != data->end()) return found->second;
    if (selector.optional()) return std::nullopt;
    return absl::NotFoundError(Cat(kind_, " ", Quote(selector.local_object_reference().name()),
                                   " has no key ", Quote(selector.key())));
  }

 private:
  const std::string_view kind_;
  const Fetch& fetch_;
  std::map<std::string, std::pair<absl::Status, Data>> fetched_;
};

class ContainerResolver {
 public:
  ContainerResolver(const core::v1::Pod& pod, const core::v1::Container& container,
                    const EnvironmentSources& sources)
      : pod_(pod),
        container_(container),
        sources_(sources),
        config_maps_("ConfigMap", sources.config_map),
        secrets_("Secret", sources.secret),
        links_(ServiceVariables(ServicesVisibleTo(pod, sources.services))) {}

  absl::StatusOr<ResolvedContainer> Resolve() && {
    for (const core::v1::EnvFromSource& from : container_.env_from()) {
      KEELSON_RETURN_IF_ERROR(Within("envFrom", Import(from)));
    }
    for (const core::v1::EnvVar& variable : container_.env()) {
      KEELSON_RETURN_IF_ERROR(Within(Cat("variable ", Quote(variable.name())), Declare(variable)));
    }
    ResolvedContainer resolved;
    KEELSON_RETURN_IF_ERROR(Within("command", ExpandAll(container_.command(), resolved.command)));
    KEELSON_RETURN_IF_ERROR(Within("args", ExpandAll(container_.args(), resolved.args)));
    for (auto& [name, value] : std::move(links_).Take()) {
      if (declared_.Find(name) == nullptr) declared_.Set(name, std::move(value));
    }
    resolved.environment = std::move(declared_).Take();
    return resolved;
  }

 private:
  absl::Status Import(const core::v1::EnvFromSource& from) {
    if (!from.has_config_map_ref() && !from.has_secret_ref()) {
      return absl::InvalidArgumentError("needs a configMapRef or a secretRef");
    }
    KEELSON_ASSIGN_OR_RETURN(const auto* data, from.has_secret_ref()
                                                   ? secrets_.All(from.secret_ref())
                                                   : config_maps_.All(from.config_map_ref()));
    for (const auto& [key, value] : *data) {
      const std::string name = from.prefix() + key;
      KEELSON_RETURN_IF_ERROR(Within(Cat("variable ", Quote(name)), Set(name, value)));
    }
    return absl::OkStatus();
  }

  absl::Status Declare(const core::v1::EnvVar& variable) {
    KEELSON_ASSIGN_OR_RETURN(std::optional<std::string> value, ValueOf(variable));
    return value ? Set(variable.name(), *std::move(value)) : absl::OkStatus();
  }

  absl::Status Set(const std::string& name, std::string value) {
    bytes_ += name.size();
    KEELSON_RETURN_IF_ERROR(Admit(value));
    declared_.Set(name, std::move(value));
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<std::string>> ValueOf(const core::v1::EnvVar& variable) {
    if (!variable.value().empty() || !variable.has_value_from()) {
      return service::Expand(variable.value(), declared_, links_);
    }
    const core::v1::EnvVarSource& from = variable.value_from();
    if (from.has_field_ref()) return service::PodFieldValue(pod_, from.field_ref().field_path());
    if (from.has_resource_field_ref()) {
      return service::ResourceValue(pod_, container_, from.resource_field_ref(),
                                    sources_.allocatable);
    }
    if (from.has_config_map_key_ref()) return config_maps_.One(from.config_map_key_ref());
    if (from.has_secret_key_ref()) return secrets_.One(from.secret_key_ref());
    return absl::InvalidArgumentError(
        "valueFrom needs a fieldRef, resourceFieldRef, configMapKeyRef or secretKeyRef");
  }

  absl::Status ExpandAll(const google::protobuf::RepeatedPtrField<std::string>& words,
                         std::vector<std::string>& expanded) {
    for (const std::string& word : words) {
      KEELSON_ASSIGN_OR_RETURN(std::string text, service::Expand(word, declared_, links_));
      KEELSON_RETURN_IF_ERROR(Admit(text));
      expanded.push_back(std::move(text));
    }
    return absl::OkStatus();
  }

  absl::Status Admit(const std::string& value) {
    if (value.find('\0') != std::string::npos) {
      return absl::InvalidArgumentError("holds a NUL byte, which a process cannot be given");
    }
    bytes_ += value.size();
    return bytes_ > service::kMaxEnvironmentBytes ? service::EnvironmentTooLarge()
                                                  : absl::OkStatus();
  }

  const core::v1::Pod& pod_;
  const core::v1::Container& container_;
  const EnvironmentSources& sources_;
  FetchedData<core::v1::ConfigMap> config_maps_;
  FetchedData<core::v1::Secret> secrets_;
  service::Variables links_;
  service::Variables declared_;
  std::size_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<ResolvedContainer> ResolveContainer(const core::v1::Pod& pod,
                                                   const core::v1::Container& container,
                                                   const EnvironmentSources& sources) {
  return ContainerResolver(pod, container, sources).Resolve();
}

}  // namespace keelson
