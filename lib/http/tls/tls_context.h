// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <openssl/ssl.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "http/tls/openssl.h"
#include "keelson/http/socket_transport.h"
#include "keelson/http/tls.h"

namespace keelson::http {

using TlsSession = Owned<SSL, SSL_free>;

// The settings that one side's TLS sessions share. Thread-safe.
class TlsContext {
 public:
  static absl::StatusOr<TlsContext> ForServer(const Credentials& credentials,
                                              std::string_view client_authorities);
  static absl::StatusOr<TlsContext> ForClient(const ClientTlsOptions& options,
                                              const std::string& host);

  absl::StatusOr<TlsSession> NewSession() const;
  std::shared_ptr<SSL_CTX> Release() && { return std::move(context_); }

 private:
  explicit TlsContext(SSL_CTX* context) : context_(context) {}

  static absl::StatusOr<TlsContext> Create(const SSL_METHOD* method);
  absl::Status Present(const Credentials& credentials, std::string_view whose);
  absl::Status Trust(std::string_view authorities, std::string_view what);
  absl::Status ExpectServer(const std::string& name);

  Owned<SSL_CTX, SSL_CTX_free> context_;
  std::string indicated_name_;  // For SNI.
};

// The subject of the peer's certificate, if that was verified and has not expired since.
std::optional<PeerCertificate> VerifiedPeer(const SSL& session);

}  // namespace keelson::http
