// SPDX-License-Identifier: Apache-2.0
#include "aggregation_flags.h"

#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "keelson/base/status_macros.h"
#include "pem_file.h"

ABSL_FLAG(std::string, client_ca_file, "", "more authorities whose client certificates name users");
ABSL_FLAG(std::string, proxy_client_cert_file, "",
          "the client certificate that is shown to extension servers");
ABSL_FLAG(std::string, proxy_client_key_file, "", "the key of --proxy-client-cert-file");
ABSL_FLAG(std::string, requestheader_client_ca_file, "",
          "the authorities of front proxies, which may name the caller in headers");
ABSL_FLAG(std::vector<std::string>, requestheader_allowed_names, {},
          "the common names, with commas between, that a front proxy may have; by default any");
ABSL_FLAG(std::vector<std::string>, requestheader_username_headers,
          keelson::RequestHeaderOptions().username_headers,
          "the headers in which a front proxy gives the caller's name");
ABSL_FLAG(std::vector<std::string>, requestheader_uid_headers,
          keelson::RequestHeaderOptions().uid_headers,
          "the headers in which a front proxy gives the caller's uid");
ABSL_FLAG(std::vector<std::string>, requestheader_group_headers,
          keelson::RequestHeaderOptions().group_headers,
          "the headers in which a front proxy gives the caller's groups");
ABSL_FLAG(std::vector<std::string>, requestheader_extra_headers_prefix,
          keelson::RequestHeaderOptions().extra_header_prefixes,
          "the prefixes of the headers in which a front proxy gives the caller's extras");

absl::StatusOr<keelson::AggregationOptions> AggregationOptionsFromFlags() {
  keelson::AggregationOptions options{
      .request_header = {
          .allowed_names = absl::GetFlag(FLAGS_requestheader_allowed_names),
          .username_headers = absl::GetFlag(FLAGS_requestheader_username_headers),
          .uid_headers = absl::GetFlag(FLAGS_requestheader_uid_headers),
          .group_headers = absl::GetFlag(FLAGS_requestheader_group_headers),
          .extra_header_prefixes = absl::GetFlag(FLAGS_requestheader_extra_headers_prefix)}};
  KEELSON_ASSIGN_OR_RETURN(options.request_header.authorities,
                           ReadPem(absl::GetFlag(FLAGS_requestheader_client_ca_file)));
  KEELSON_ASSIGN_OR_RETURN(options.client_authorities,
                           ReadPem(absl::GetFlag(FLAGS_client_ca_file)));
  keelson::http::Credentials proxy;
  KEELSON_ASSIGN_OR_RETURN(proxy.certificate, ReadPem(absl::GetFlag(FLAGS_proxy_client_cert_file)));
  KEELSON_ASSIGN_OR_RETURN(proxy.key, ReadPem(absl::GetFlag(FLAGS_proxy_client_key_file)));
  if (!proxy.certificate.empty() || !proxy.key.empty()) options.proxy_client = proxy;
  return options;
}
