// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/http/socket_transport.h"

struct ssl_ctx_st;

namespace keelson::http {

// For a transport of your own over OpenSSL: a new SSL_CTX that presents and trusts what the socket
// transport would, and expects the server `host`. Sending that name as SNI is up to you.
//
// InvalidArgument: a certificate or a key cannot be read.
absl::StatusOr<std::shared_ptr<ssl_ctx_st>> MakeClientTlsContext(const ClientTlsOptions& options,
                                                                 const std::string& host);

}  // namespace keelson::http
