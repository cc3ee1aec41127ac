// SPDX-License-Identifier: Apache-2.0
#include "api/core/config.h"

#include "keelson/http/tls.h"
#include "resources/core/core.h"
#include "resources/definition.h"

namespace keelson::resources {
namespace {

using core::v1::ConfigMap;
using core::v1::Secret;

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

absl::Status AddConfigMaps(Catalog& catalog) {
  return catalog.Add(Builtin<ConfigMap>()
                         .Validate(rules::ValidateConfigMap)
                         .Name()
                         .Column(Text("Data"),
                                 [](const ConfigMap& map) -> Value {
                                   return map.data_size() + map.binary_data_size();
                                 })
                         .Age());
}

absl::Status AddSecrets(Catalog& catalog) {
  return catalog.Add(
      Builtin<Secret>()
          .Validate(rules::ValidateSecret, WarnOfSecret)
          .Selectable("type", [](const Secret& secret) { return secret.type(); })
          .Name()
          .Column(Text("Type"), [](const Secret& secret) -> Value { return secret.type(); })
          .Column(Text("Data"), [](const Secret& secret) -> Value { return secret.data_size(); })
          .Age());
}

}  // namespace keelson::resources
