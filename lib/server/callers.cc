// SPDX-License-Identifier: Apache-2.0
#include "server/callers.h"

#include <algorithm>
#include <utility>

#include "keelson/server/server.h"

namespace keelson {
namespace {

// Names the caller of each request, unless `user` has no name.
class VouchingTransport final : public http::Transport {
 public:
  VouchingTransport(std::shared_ptr<http::Handler> handler, const User& user)
      : next_(http::MakeInProcessTransport(std::move(handler))),
        caller_(user.name.empty() ? nullptr : std::make_shared<const User>(user)) {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    request.caller = caller_;
    return next_->Send(ctx, std::move(request));
  }

 private:
  std::shared_ptr<http::Transport> next_;
  std::shared_ptr<const User> caller_;
};

}  // namespace

User Administrator() {
  return {.name = "admin", .uid = "1", .groups = {std::string(kMastersGroup)}};
}

void PortAuthenticator::Open(const std::string& admin_token, const std::string& users_authorities) {
  std::map<std::string, User> users;
  if (!admin_token.empty()) users.emplace(admin_token, Administrator());
  const std::lock_guard lock(mutex_);
  bearer_ = MakeBearerTokenAuthenticator(std::move(users));
  of_users_ = http::Fingerprints(users_authorities).value_or(std::vector<std::string>());
}

absl::StatusOr<std::optional<User>> PortAuthenticator::Authenticate(const Context& ctx,
                                                                    const http::Request& request) {
  const std::optional<http::PeerCertificate>& peer = request.peer_certificate;
  std::unique_lock lock(mutex_);
  const bool by_certificate =
      peer && !peer->common_name.empty() && std::ranges::count(of_users_, peer->authority) > 0;
  const std::shared_ptr<Authenticator> chosen = by_certificate ? certificates_ : bearer_;
  lock.unlock();
  return chosen->Authenticate(ctx, request);
}

std::shared_ptr<http::Transport> ConnectAs(std::shared_ptr<http::Handler> api, const User& user) {
  return std::make_shared<VouchingTransport>(std::move(api), user);
}

}  // namespace keelson
