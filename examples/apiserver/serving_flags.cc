// SPDX-License-Identifier: Apache-2.0
#include "serving_flags.h"

#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "keelson/apiserver/audit_log.h"
#include "keelson/base/status_macros.h"
#include "keelson/encryption/encryption.h"
#include "keelson/tokens/oidc.h"
#include "pem_file.h"

ABSL_FLAG(std::string, tls_cert_file, "",
          "a certificate to serve, read again as it changes; by default one is issued. With it, "
          "there is an admin token only if there is a --kubeconfig");
ABSL_FLAG(std::string, tls_private_key_file, "", "the key of --tls-cert-file");
ABSL_FLAG(std::vector<std::string>, hosts, {},
          "more names and addresses, with commas between, for the certificate that is issued");
ABSL_FLAG(absl::Duration, shutdown_delay_duration, keelson::ServeOptions().stop_delay,
          "how long a stop serves on while /readyz fails");
ABSL_FLAG(absl::Duration, shutdown_timeout, keelson::ServeOptions().stop_timeout,
          "how long it then waits for the requests that have begun");
ABSL_FLAG(std::string, oidc_issuer_url, "", "an OpenID provider whose ID tokens are accepted");
ABSL_FLAG(std::string, oidc_client_id, "", "the audience that those must have");
ABSL_FLAG(std::string, oidc_ca_file, "", "the provider's authorities; by default the system's");
ABSL_FLAG(std::string, oidc_username_claim, "sub", "the claim that names the user");
ABSL_FLAG(std::string, oidc_username_prefix, "",
          "what goes before that name; by default the issuer and #, but for email; - is nothing");
ABSL_FLAG(std::string, oidc_groups_claim, "", "the claim that names the user's groups");
ABSL_FLAG(std::string, oidc_groups_prefix, "", "what goes before each of those");
ABSL_FLAG(std::string, audit_log_path, "",
          "a file to append audit events to; - is standard output");
ABSL_FLAG(std::string, audit_policy_file, "",
          "Kubernetes' audit Policy; by default, the metadata of every request");
ABSL_FLAG(std::string, encryption_provider_config, "", "Kubernetes' EncryptionConfiguration");

namespace {

absl::Status AddOidcFromFlags(keelson::ServerOptions& server) {
  keelson::OidcOptions oidc{.issuer = absl::GetFlag(FLAGS_oidc_issuer_url),
                            .audiences = {absl::GetFlag(FLAGS_oidc_client_id)},
                            .username_claim = absl::GetFlag(FLAGS_oidc_username_claim),
                            .groups_claim = absl::GetFlag(FLAGS_oidc_groups_claim),
                            .groups_prefix = absl::GetFlag(FLAGS_oidc_groups_prefix)};
  if (oidc.issuer.empty() && oidc.audiences.front().empty()) return absl::OkStatus();
  if (const std::string prefix = absl::GetFlag(FLAGS_oidc_username_prefix); !prefix.empty()) {
    oidc.username_prefix = prefix == "-" ? "" : prefix;
  }
  KEELSON_ASSIGN_OR_RETURN(oidc.authorities, ReadPem(absl::GetFlag(FLAGS_oidc_ca_file)));
  server.extensions.push_back(keelson::Oidc(oidc));
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyServingFlags(keelson::ServerOptions& server, keelson::ServeOptions& port) {
  port.certificate_files = {absl::GetFlag(FLAGS_tls_cert_file),
                            absl::GetFlag(FLAGS_tls_private_key_file)};
  port.hosts = absl::GetFlag(FLAGS_hosts);
  port.stop_delay = absl::GetFlag(FLAGS_shutdown_delay_duration);
  port.stop_timeout = absl::GetFlag(FLAGS_shutdown_timeout);
  KEELSON_ASSIGN_OR_RETURN(
      server.api.audit,
      keelson::OpenAuditLog({.path = absl::GetFlag(FLAGS_audit_log_path),
                             .policy_file = absl::GetFlag(FLAGS_audit_policy_file)}));
  KEELSON_ASSIGN_OR_RETURN(server.encryption, keelson::LoadEncryptionConfiguration(
                                                  absl::GetFlag(FLAGS_encryption_provider_config)));
  return AddOidcFromFlags(server);
}
