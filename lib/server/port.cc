// SPDX-License-Identifier: Apache-2.0
#include "server/port.h"

#include <algorithm>
#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "keelson/base/status_macros.h"
#include "server/credentials.h"
#include "server/kubeconfig.h"

namespace keelson {
namespace {

absl::StatusOr<http::Credentials> IssueOwnCertificate(const http::Credentials& authority,
                                                      const ServeOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(const http::HostPort address, http::HostPort::Parse(options.address));
  std::vector<std::string> hosts = {"localhost", "127.0.0.1", "::1"};
  if (!address.host.empty() && std::ranges::find(hosts, address.host) == hosts.end()) {
    hosts.push_back(address.host);
  }
  hosts.insert(hosts.end(), options.hosts.begin(), options.hosts.end());
  return http::IssueServerCertificate(authority, hosts, {.lifetime = kCertificateLifetime});
}

bool HasFiles(const ServeOptions& options) {
  return !options.certificate_files.certificate.empty() || !options.certificate_files.key.empty();
}

absl::Status CheckServeOptions(const ServeOptions& options) {
  if (HasFiles(options) &&
      (options.certificate_files.certificate.empty() || options.certificate_files.key.empty())) {
    return absl::InvalidArgumentError("a certificate's file and its key's are given together");
  }
  if (!options.admin.value_or(true) && !options.kubeconfig.empty()) {
    return absl::InvalidArgumentError("a kubeconfig is an administrator's, and there is none");
  }
  return CheckKubeconfigIsOurs(options.kubeconfig);
}

// The PEM text of what the port presents, or of the authority that has issued that.
absl::StatusOr<std::string> ChooseCertificate(const ServeOptions& options,
                                              const http::Credentials& authority,
                                              http::ListenerOptions& listening) {
  listening.credentials = options.certificate;
  if (HasFiles(options)) {
    listening.credential_files = options.certificate_files;
    return ReadFile(options.certificate_files.certificate);
  }
  if (options.certificate) return options.certificate->certificate;
  KEELSON_ASSIGN_OR_RETURN(listening.credentials, IssueOwnCertificate(authority, options));
  return authority.certificate;
}

}  // namespace

void Port::Join(ApiServerOptions& api) {
  logger_ = api.logger;
  authenticators_.assign(api.authenticators.begin(), api.authenticators.end());
  api.authenticators.push_back(users_);
  const auto is_taken = [](const std::vector<HealthCheck>& checks) {
    return std::ranges::count(checks, "shutdown", &HealthCheck::name) > 0;
  };
  api.readiness_checks.push_back(
      {is_taken(api.readiness_checks) || is_taken(api.liveness_checks) ? "port" : "shutdown",
       [draining = draining_](const Context&) {
         return *draining ? absl::UnavailableError("it is stopping") : absl::OkStatus();
       }});
}

absl::StatusOr<ServerEndpoint> Port::Prepare(const ServeOptions& options,
                                             http::ListenerOptions& listening) {
  const bool issues = !options.certificate && !HasFiles(options);
  const bool admin = options.admin.value_or(issues || !options.kubeconfig.empty());
  ServerCredentials own;
  if (issues || admin) {
    KEELSON_ASSIGN_OR_RETURN(own, LoadOrMakeCredentials(options.credentials_directory));
  }
  KEELSON_ASSIGN_OR_RETURN(const std::string shown,
                           ChooseCertificate(options, own.authority, listening));
  // A file that holds the key as well must not reach a kubeconfig.
  absl::StatusOr<std::string> trusted = http::CertificatesIn(shown);
  KEELSON_RETURN_IF_ERROR(Explained("the server's certificate", trusted.status()));
  ServerEndpoint endpoint{.certificate_authority = *std::move(trusted)};
  if (admin) {
    endpoint.admin_token = own.admin_token;
    listening.client_authorities = own.authority.certificate + "\n";
  }
  if (!options.client_authorities.empty()) {
    KEELSON_ASSIGN_OR_RETURN(const std::string more,
                             http::CertificatesIn(options.client_authorities));
    listening.client_authorities += more;
  }
  users_->Open(endpoint.admin_token, listening.client_authorities);
  return endpoint;
}

absl::StatusOr<ServerEndpoint> Port::Open(std::shared_ptr<http::Handler> handler,
                                          const ServeOptions& options) {
  const std::lock_guard lock(mutex_);
  if (listener_) return absl::FailedPreconditionError("the server listens on a port already");
  if (retired_) return absl::FailedPreconditionError("the server has stopped");
  KEELSON_RETURN_IF_ERROR(CheckServeOptions(options));
  http::ListenerOptions listening{
      .address = options.address, .limits = options.limits, .logger = logger_};
  listening.changing_authorities = [all = authenticators_] {
    std::string pem;
    for (const std::weak_ptr<Authenticator>& held : all) {
      const std::shared_ptr<Authenticator> authenticator = held.lock();
      const std::string own = authenticator != nullptr ? authenticator->Authorities() : "";
      if (!own.empty()) Append(pem, own, "\n");
    }
    return pem;
  };
  KEELSON_ASSIGN_OR_RETURN(ServerEndpoint endpoint, Prepare(options, listening));
  KEELSON_ASSIGN_OR_RETURN(listener_, http::Listener::Create(std::move(handler), listening));
  stop_delay_ = options.stop_delay;
  stop_timeout_ = options.stop_timeout;
  endpoint.url = listener_->url();
  return endpoint;
}

void Port::Drain() {
  const std::lock_guard lock(mutex_);
  if (!listener_) return;
  *draining_ = true;
  Context().Sleep(stop_delay_).IgnoreError();
  listener_->Drain(Context().WithTimeout(stop_timeout_));
  listener_.reset();
  *draining_ = false;
}

void Port::Close() {
  const std::lock_guard lock(mutex_);
  listener_.reset();
}

void Port::Retire() {
  const std::lock_guard lock(mutex_);
  retired_ = true;
}

}  // namespace keelson
