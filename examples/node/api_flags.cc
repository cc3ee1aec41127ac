// SPDX-License-Identifier: Apache-2.0
#include "api_flags.h"

#include <cstdint>
#include <string>

#include "absl/flags/flag.h"
#include "keelson/base/status_macros.h"
#include "pem_file.h"

ABSL_FLAG(std::string, tls_cert_file, "",
          "a certificate for --node_ip, with which logs, exec and port-forward are served");
ABSL_FLAG(std::string, tls_private_key_file, "", "the key of --tls_cert_file");
ABSL_FLAG(std::string, client_ca_file, "", "the authority of the API server's client certificate");
ABSL_FLAG(std::uint16_t, port, keelson::node::NodeApiOptions().port,
          "where they are served; 0 picks a free one");

absl::Status AddApisFromFlags(const std::string& ip,
                              std::vector<keelson::node::NodeOptions>& nodes) {
  keelson::node::NodeApiOptions api{.port = absl::GetFlag(FLAGS_port)};
  keelson::http::Credentials& own = api.credentials;
  KEELSON_ASSIGN_OR_RETURN(own.certificate, ReadPem(absl::GetFlag(FLAGS_tls_cert_file)));
  KEELSON_ASSIGN_OR_RETURN(own.key, ReadPem(absl::GetFlag(FLAGS_tls_private_key_file)));
  KEELSON_ASSIGN_OR_RETURN(api.client_authorities, ReadPem(absl::GetFlag(FLAGS_client_ca_file)));
  if (own.certificate.empty() && own.key.empty() && api.client_authorities.empty() &&
      api.port == keelson::node::NodeApiOptions().port) {
    return absl::OkStatus();
  }
  if (own.certificate.empty() || own.key.empty()) {
    return absl::InvalidArgumentError(
        "the node's API needs both --tls_cert_file and --tls_private_key_file");
  }
  if (api.port + nodes.size() - 1 > UINT16_MAX) {
    return absl::InvalidArgumentError("there are too few ports above --port for all the nodes");
  }
  for (keelson::node::NodeOptions& node : nodes) {
    node.ip = ip;
    node.api = api;
    if (api.port != 0) ++api.port;
  }
  return absl::OkStatus();
}
