// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>

#include "http/streams/channel.h"
#include "http/tls/server_tls.h"

namespace keelson::http {

// Whom one connection's client certificate names. A connection may outlast the certificate or the
// trust in it, so that is verified again when the authorities change, and every few seconds.
class ClientIdentity {
 public:
  // `tls` is null for plain HTTP.
  std::optional<PeerCertificate> Of(const Channel& channel, ServerTls* tls);

 private:
  std::shared_ptr<const TlsContext> verified_by_;
  Context::TimePoint good_until_;
  std::optional<PeerCertificate> subject_;
};

}  // namespace keelson::http
