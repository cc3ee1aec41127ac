// SPDX-License-Identifier: Apache-2.0
#include "api/core/config.h"

#include "keelson/http/tls.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"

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
  return catalog.Add(Resource<ConfigMap>{
      .style = ResourceStyle::kBuiltin,
      .write = {.validate = rules::ValidateConfigMap},
      .table = {NameColumn(),
                {{"Data"},
                 [](const ConfigMap& map) { return map.data_size() + map.binary_data_size(); }},
                AgeColumn()},
  });
}

absl::Status AddSecrets(Catalog& catalog) {
  return catalog.Add(Resource<Secret>{
      .fields = {{"type", [](const Secret& secret) { return secret.type(); }}},
      .style = ResourceStyle::kBuiltin,
      .write = {.validate = rules::ValidateSecret, .warn = WarnOfSecret},
      .table = {NameColumn(),
                {{"Type"}, [](const Secret& secret) { return secret.type(); }},
                {{"Data"}, [](const Secret& secret) { return secret.data_size(); }},
                AgeColumn()},
  });
}

}  // namespace keelson::resources
