// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "resources/apiregistration/api_service.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using Texts = std::vector<std::string>;

// Without whatever else is there, such as a key.
Texts PemCertificates(const std::string& pem) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  Texts certificates;
  for (std::size_t begin = pem.find(kBegin); begin != std::string::npos;) {
    const std::size_t end = pem.find(kEnd, begin);
    if (end == std::string::npos) break;
    certificates.push_back(Cat(pem.substr(begin, end - begin), kEnd, "\n"));
    begin = pem.find(kBegin, end);
  }
  return certificates;
}

void AddAuthorities(const std::string& pem, std::string& published) {
  Texts known = PemCertificates(published);
  for (const std::string& certificate : PemCertificates(pem)) {
    if (Contains(known, certificate)) continue;
    Append(published, published.empty() || published.ends_with('\n') ? "" : "\n", certificate);
    known.push_back(certificate);
  }
}

// `published` is a JSON array.
void AddNames(const Texts& names, std::string& published) {
  Value::Array all = ParseJson(published).value_or(Value()).as_array();
  for (const std::string& name : names) {
    if (std::ranges::count(all, Value(name)) == 0) all.emplace_back(name);
  }
  published = ToJson(all);
}

// Servers on one storage each add their own and take nothing away, so they cannot disagree.
void AddAuthentication(const AggregationOptions& options, StringMap& data) {
  if (!options.client_authorities.empty()) {
    AddAuthorities(options.client_authorities, data["client-ca-file"]);
  }
  const RequestHeaderOptions& proxy = options.request_header;
  if (proxy.authorities.empty()) return;
  AddAuthorities(proxy.authorities, data["requestheader-client-ca-file"]);
  AddNames(proxy.allowed_names, data["requestheader-allowed-names"]);
  AddNames(proxy.username_headers, data["requestheader-username-headers"]);
  AddNames(proxy.group_headers, data["requestheader-group-headers"]);
  AddNames(proxy.extra_header_prefixes, data["requestheader-extra-headers-prefix"]);
  if (!proxy.uid_headers.empty()) AddNames(proxy.uid_headers, data["requestheader-uid-headers"]);
}

absl::Status PublishAuthentication(const Context& ctx, Store& maps,
                                   const AggregationOptions& options) {
  const rest::Call call = SystemCall(ctx, "kube-system", "extension-apiserver-authentication");
  const auto mutate = [&](const Object* current) -> absl::StatusOr<Object> {
    auto map = current != nullptr ? current->As<core::v1::ConfigMap>() : core::v1::ConfigMap();
    map.mutable_metadata()->set_namespace_(call.namespace_);
    map.mutable_metadata()->set_name(call.name);
    // No retry could change one, and the server must still start.
    if (!map.immutable()) AddAuthentication(options, *map.mutable_data());
    return Object(std::move(map));
  };
  const absl::Status status = maps.Update(call, mutate, {.force_create = true}).status();
  // It is kube-apiserver's to write, where that encrypts.
  return IsForbidden(status) ? absl::OkStatus() : status;
}

absl::Status CheckAggregationOptions(const AggregationOptions& options) {
  const auto about = [](std::string_view what, const absl::Status& status) {
    return status.ok() ? status : absl::InvalidArgumentError(Cat(what, ": ", status.message()));
  };
  if (options.proxy_client) {
    KEELSON_RETURN_IF_ERROR(
        about("the proxy's client certificate", http::CheckCredentials(*options.proxy_client)));
  }
  if (options.client_authorities.empty()) return absl::OkStatus();
  return about("the authorities of clients",
               http::Fingerprints(options.client_authorities).status());
}

}  // namespace

absl::Status AddExtensionAuthentication(Catalog& catalog) {
  const AggregationOptions& options = catalog.options().aggregation;
  KEELSON_RETURN_IF_ERROR(CheckAggregationOptions(options));
  Assembly& assembly = catalog.assembly();
  if (!options.request_header.authorities.empty()) {
    KEELSON_ASSIGN_OR_RETURN(auto proxy, MakeRequestHeaderAuthenticator(
                                             options.request_header, options.client_authorities));
    assembly.api.authenticators.push_back(std::move(proxy));
  } else if (options.client_authorities.empty()) {
    return absl::OkStatus();
  }
  assembly.startup.push_back(
      {"extension authentication",
       [options, maps = catalog.Find<core::v1::ConfigMap>()](const Context& ctx, const auto&) {
         return PublishAuthentication(ctx, *maps, options);
       },
       /*can_wait_for_room=*/true});
  return absl::OkStatus();
}

}  // namespace keelson::resources
