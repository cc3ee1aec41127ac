// SPDX-License-Identifier: Apache-2.0
#include "node_flags.h"

#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "keelson/base/status_macros.h"
#include "pem_file.h"

ABSL_FLAG(std::string, kubelet_client_certificate, "",
          "the client certificate that is shown to nodes");
ABSL_FLAG(std::string, kubelet_client_key, "", "the key of --kubelet_client_certificate");
ABSL_FLAG(std::string, kubelet_certificate_authority, "",
          "the authority of the nodes' certificates; without it, they are not checked");
ABSL_FLAG(std::vector<std::string>, kubelet_preferred_address_types,
          keelson::NodeClientOptions().address_types,
          "the types of a node's address to dial, the best first, with commas between");

absl::StatusOr<keelson::NodeClientOptions> NodeClientOptionsFromFlags() {
  keelson::NodeClientOptions options{.address_types =
                                         absl::GetFlag(FLAGS_kubelet_preferred_address_types)};
  KEELSON_ASSIGN_OR_RETURN(options.authorities,
                           ReadPem(absl::GetFlag(FLAGS_kubelet_certificate_authority)));
  keelson::http::Credentials own;
  KEELSON_ASSIGN_OR_RETURN(own.certificate,
                           ReadPem(absl::GetFlag(FLAGS_kubelet_client_certificate)));
  KEELSON_ASSIGN_OR_RETURN(own.key, ReadPem(absl::GetFlag(FLAGS_kubelet_client_key)));
  if (!own.certificate.empty() || !own.key.empty()) options.credentials = own;
  return options;
}
