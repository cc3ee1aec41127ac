// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/apiserver/auth.h"
#include "keelson/client/api.h"

namespace keelson::aggregated {

// Accepts the certificates of the cluster's front proxies and of its users, by what the cluster
// publishes. It accepts none before Load has succeeded.
class ClusterCertificates final : public Authenticator {
 public:
  explicit ClusterCertificates(const Client& cluster) : maps_(cluster, "kube-system") {}

  absl::Status Load(const Context& ctx);
  // Takes up each change until `ctx` ends. After an error, what was read last stays in force.
  absl::Status Follow(const Context& ctx);

  absl::StatusOr<std::optional<User>> Authenticate(const Context& ctx,
                                                   const http::Request& request) override;
  std::string Authorities() const override { return trust()->authorities; }
  bool IsProxy(const http::PeerCertificate& certificate) const override;

 private:
  struct Trust {
    std::shared_ptr<Authenticator> proxies;  // May be null.
    std::vector<std::string> of_users;       // Fingerprints.
    std::string authorities;
  };

  absl::Status Use(const core::v1::ConfigMap& published);
  std::shared_ptr<const Trust> trust() const;

  const Api<core::v1::ConfigMap> maps_;
  const std::shared_ptr<Authenticator> subjects_ = MakeClientCertificateAuthenticator();
  mutable std::mutex mutex_;
  std::shared_ptr<const Trust> trust_ = std::make_shared<Trust>();
};

}  // namespace keelson::aggregated
