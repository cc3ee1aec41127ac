// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "keelson/http/socket_transport.h"
#include "keelson/http/transport.h"

namespace keelson::cpprest {

// A transport made of cpprestsdk's http_client, which works on that library's shared threads. For
// a cluster, write `Connect(config, cpprest::MakeClientTransport)`. Replies may outlive it.
//
// Only GET and HEAD reuse connections, since cpprestsdk sends any request again when a reused one
// drops. Of the options, `url`, `tls`, `proxy_url`, `connect_timeout` and `max_header_bytes` apply;
// cpprestsdk has no means for the others. A header that a response repeats arrives once, joined
// with commas. docs/limits.md says where it trusts a server more than the socket transport does.
//
// InvalidArgument: a URL, a certificate or a key cannot be used.
absl::StatusOr<std::shared_ptr<http::Transport>> MakeClientTransport(
    const http::SocketTransportOptions& options);

}  // namespace keelson::cpprest
