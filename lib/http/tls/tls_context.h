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

// What a side is willing to speak.
enum class Protocols { kHttp1, kHttp1Or2 };

// The settings that one side's TLS sessions share. Thread-safe.
class TlsContext {
 public:
  // With `client_authorities`, even empty ones, clients are asked for a certificate.
  static absl::StatusOr<TlsContext> ForServer(const Credentials& credentials,
                                              const std::optional<std::string>& client_authorities);
  static absl::StatusOr<TlsContext> ForClient(const ClientTlsOptions& options,
                                              const std::string& host);

  absl::StatusOr<TlsSession> NewSession(Protocols protocols) const;
  // The subject of the session's client certificate, if these authorities vouch for it now.
  std::optional<PeerCertificate> VerifyClient(const SSL& session) const;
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

bool ChoseHttp2(const SSL& session);

}  // namespace keelson::http
