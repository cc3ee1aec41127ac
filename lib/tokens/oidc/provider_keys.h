// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>

#include "keelson/base/clock.h"
#include "keelson/tokens/oidc.h"
#include "tokens/format/key.h"

namespace keelson::tokens {

// The keys that an OpenID provider publishes. Thread-safe.
class ProviderKeys {
 public:
  ProviderKeys(const OidcOptions& options, std::shared_ptr<Clock> clock, Logger logger);

  // With `id`, or all if that is empty. It may ask the provider, and block meanwhile.
  absl::StatusOr<Keys> Find(const Context& ctx, const std::string& id);
  // For a token that none of the known keys has signed.
  void Refresh(const Context& ctx);

 private:
  void RefreshIfOlder(const Context& ctx, absl::Duration age, bool waits);
  absl::StatusOr<Keys> Fetch(const Context& ctx) const;
  absl::StatusOr<Value> FetchJson(const Context& ctx, const std::string& url) const;

  const std::string issuer_;
  const std::string authorities_;
  const std::shared_ptr<Clock> clock_;
  const Logger logger_;

  std::mutex mutex_;
  std::condition_variable_any fetched_;
  bool fetching_ = false;
  int waiting_ = 0;
  absl::Time asked_ = absl::InfinitePast();
  Keys keys_;
  absl::Status failure_;
};

}  // namespace keelson::tokens
