// SPDX-License-Identifier: Apache-2.0
#include "http/tls/client_identity.h"

#include <utility>

namespace keelson::http {

std::optional<PeerCertificate> ClientIdentity::Of(const Channel& channel, ServerTls* tls) {
  const SSL* const session = channel.tls();
  if (session == nullptr || SSL_get0_peer_certificate(session) == nullptr) return std::nullopt;
  std::shared_ptr<const TlsContext> current = tls->Current();
  if (current != verified_by_ || Context::Now() >= good_until_) {
    subject_ = current->VerifyClient(*session);
    verified_by_ = std::move(current);
    good_until_ = After(absl::Seconds(10));
  }
  return subject_;
}

}  // namespace keelson::http
