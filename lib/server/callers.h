// SPDX-License-Identifier: Apache-2.0
//
// The callers that a Server knows by itself.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "keelson/apiserver/auth.h"

namespace keelson {

User Administrator();

// Accepts client certificates and the admin token. It goes last.
class PortAuthenticator final : public Authenticator {
 public:
  // Once the server listens. Either may be empty. The port may trust more authorities than these.
  void Open(const std::string& admin_token, const std::string& users_authorities);

  absl::StatusOr<std::optional<User>> Authenticate(const Context& ctx,
                                                   const http::Request& request) override;

 private:
  const std::shared_ptr<Authenticator> certificates_ = MakeClientCertificateAuthenticator();
  std::mutex mutex_;
  std::shared_ptr<Authenticator> bearer_ = MakeBearerTokenAuthenticator({});
  std::vector<std::string> of_users_;  // Fingerprints.
};

}  // namespace keelson
