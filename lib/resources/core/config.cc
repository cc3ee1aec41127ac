// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/base/json.h"
#include "keelson/http/tls.h"
#include "keelson/rules/names.h"
#include "keelson/runtime/given_empty.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::ConfigMap;
using core::v1::Secret;

constexpr std::size_t kMaxConfigBytes = std::size_t{1} << 20;
constexpr std::string_view kFrozen = "field is immutable when `immutable` is set";

// Returns the size of the values.
std::size_t ValidateDataKeys(const StringMap& data, const Field& field) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : data) {
    if (!rules::CheckConfigKey(key).empty()) field.Key(key).Name(key, rules::CheckConfigKey);
    bytes += value.size();
  }
  return bytes;
}

template <typename T>
void ValidateFrozenData(const T& object, const T& old, const Field& root) {
  if (!object.immutable()) (root / "immutable").Forbidden(kFrozen);
  if (!Same(object.data(), old.data())) (root / "data").Forbidden(kFrozen);
}

bool HasContent(const StringMap& map, const std::string& key) {
  const auto found = map.find(key);
  return found != map.end() && !found->second.empty();
}

void ValidateDockerConfig(const StringMap& data, const std::string& key, const Field& field) {
  const auto found = data.find(key);
  if (found == data.end()) return field.Key(key).Required();
  // The parser's own message could quote the secret.
  const absl::StatusOr<Value> config = ParseJson(found->second);
  if (!config.ok() || !(config->is_map() || config->is_null())) {
    field.Key(key).Invalid("<secret contents redacted>", "must be a JSON object");
  }
}

void ValidateSecretOfType(const core::v1::Secret& secret, const Field& root) {
  const std::string& type = secret.type();
  const StringMap& data = secret.data();
  const Field field = root / "data";
  if (type == "kubernetes.io/service-account-token") {
    const std::string account = "kubernetes.io/service-account.name";
    if (!HasContent(secret.metadata().annotations(), account)) {
      (root / "metadata" / "annotations").Key(account).Required();
    }
  } else if (type == "kubernetes.io/dockercfg") {
    ValidateDockerConfig(data, ".dockercfg", field);
  } else if (type == "kubernetes.io/dockerconfigjson") {
    ValidateDockerConfig(data, ".dockerconfigjson", field);
  } else if (type == "kubernetes.io/basic-auth") {
    if (data.contains("username") || data.contains("password")) return;
    field.Key("username").Required();
    field.Key("password").Required();
  } else if (type == "kubernetes.io/ssh-auth") {
    if (!HasContent(data, "ssh-privatekey")) field.Key("ssh-privatekey").Required();
  } else if (type == "kubernetes.io/tls") {
    for (const char* key : {"tls.crt", "tls.key"}) {
      if (!data.contains(key)) field.Key(key).Required();
    }
  }
}

void ValidateConfigMap(const core::v1::ConfigMap& map, const core::v1::ConfigMap* old,
                       const Field& root) {
  const std::size_t bytes = ValidateDataKeys(map.data(), root / "data") +
                            ValidateDataKeys(map.binary_data(), root / "binaryData");
  if (bytes > kMaxConfigBytes) root.errors().TooLong("[]", kMaxConfigBytes);
  for (const auto& [key, value] : map.binary_data()) {
    if (map.data().contains(key))
      (root / "data").Key(key).Invalid(key, "duplicate of key present in binaryData");
  }
  if (old == nullptr || !old->immutable()) return;
  ValidateFrozenData(map, *old, root);
  // To Kubernetes, `{}` differs from the none that it has stored.
  if (!Same(map.binary_data(), old->binary_data()) ||
      runtime::WasGivenEmpty(map, core::v1::ConfigMap::kBinaryDataFieldNumber)) {
    (root / "binaryData").Forbidden(kFrozen);
  }
}

void ValidateSecret(const core::v1::Secret& secret, const core::v1::Secret* old,
                    const Field& root) {
  if (ValidateDataKeys(secret.data(), root / "data") > kMaxConfigBytes) {
    root.errors().TooLong("data", kMaxConfigBytes);
  }
  ValidateSecretOfType(secret, root);
  if (old == nullptr) return;
  (root / "type").Immutable(secret.type(), old->type());
  if (old->immutable()) ValidateFrozenData(secret, *old, root);
}

void WarnOfSecret(const Secret& secret, const Secret*, const rest::Call& call) {
  if (secret.type() != "kubernetes.io/tls") return;
  const std::string& certificate = secret.data().at("tls.crt");
  const std::string& key = secret.data().at("tls.key");
  if (certificate.find("-----BEGIN ") == std::string::npos) {
    call.Warn("tls: failed to find any PEM data in certificate input");
  } else if (key.find("-----BEGIN ") == std::string::npos) {
    call.Warn("tls: failed to find any PEM data in key input");
  } else if (!http::CheckCredentials({certificate, key}).ok()) {
    call.Warn("tls: private key does not match public key, or one of them cannot be read");
  }
}

}  // namespace

ResourceDefinition DefineConfigMaps() {
  return Resource<ConfigMap>{
      .style = ResourceStyle::kBuiltin,
      .write = {.validate = ValidateConfigMap},
      .table = {NameColumn(),
                {{"Data"},
                 [](const ConfigMap& map) { return map.data_size() + map.binary_data_size(); }},
                AgeColumn()},
  };
}

ResourceDefinition DefineSecrets() {
  return Resource<Secret>{
      .fields = {{"type", [](const Secret& secret) { return secret.type(); }}},
      .style = ResourceStyle::kBuiltin,
      .write = {.validate = ValidateSecret, .warn = WarnOfSecret},
      .table = {NameColumn(),
                {{"Type"}, [](const Secret& secret) { return secret.type(); }},
                {{"Data"}, [](const Secret& secret) { return secret.data_size(); }},
                AgeColumn()},
  };
}

}  // namespace keelson::resources
