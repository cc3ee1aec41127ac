// SPDX-License-Identifier: Apache-2.0
#include "tokens/oidc/provider_keys.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/strip.h"
#include "base/guarded.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/socket_transport.h"

namespace keelson::tokens {
namespace {

constexpr absl::Duration kKeysLifetime = absl::Hours(1);
constexpr absl::Duration kLeastFetchInterval = absl::Seconds(10);
constexpr absl::Duration kFetchTimeout = absl::Seconds(10);
constexpr std::size_t kMaxDocumentBytes = 1 << 20;
constexpr std::size_t kMaxProviderKeys = 100;
// Whoever sends an unknown token is nobody yet, and so has no share of the server's slots.
constexpr int kMaxWaitingForKeys = 128;

}  // namespace

ProviderKeys::ProviderKeys(const OidcOptions& options, std::shared_ptr<Clock> clock, Logger logger)
    : issuer_(options.issuer),
      authorities_(options.authorities),
      clock_(std::move(clock)),
      logger_(std::move(logger)) {}

absl::StatusOr<Keys> ProviderKeys::Find(const Context& ctx, const std::string& id) {
  RefreshIfOlder(ctx, kKeysLifetime, /*waits=*/false);
  const std::lock_guard lock(mutex_);
  if (keys_.empty()) KEELSON_RETURN_IF_ERROR(failure_);
  Keys found;
  std::ranges::copy_if(keys_, std::back_inserter(found),
                       [&](const KeyPtr& key) { return id.empty() || key->id == id; });
  return found;
}

void ProviderKeys::Refresh(const Context& ctx) {
  RefreshIfOlder(ctx, kLeastFetchInterval, /*waits=*/true);
}

void ProviderKeys::RefreshIfOlder(const Context& ctx, absl::Duration age, bool waits) {
  const absl::Time now = clock_->Now();
  std::unique_lock lock(mutex_);
  if (fetching_) {
    if (!waits || waiting_ >= kMaxWaitingForKeys) return;
    ++waiting_;
    ctx.Wait(lock, fetched_, [this] { return !fetching_; }).IgnoreError();
    --waiting_;
    return;
  }
  if (absl::AbsDuration(now - asked_) < age) return;
  fetching_ = true;
  lock.unlock();
  // Others wait for this, so it does not end with its caller's request.
  absl::StatusOr<Keys> fetched =
      Guarded([&] { return Fetch(Context().WithTimeout(kFetchTimeout)); });
  const absl::Status failure = Explained(Cat("the keys of ", issuer_), fetched.status());
  lock.lock();
  fetching_ = false;
  asked_ = now;
  failure_ = failure;
  if (fetched.ok()) keys_ = *std::move(fetched);
  fetched_.notify_all();
  lock.unlock();
  if (!failure.ok()) {
    logger_.Log(LogLevel::kWarning, "cannot read an OIDC provider's keys",
                {{"cause", ToStd(failure.message())}});
  }
}

absl::StatusOr<Keys> ProviderKeys::Fetch(const Context& ctx) const {
  KEELSON_ASSIGN_OR_RETURN(
      const Value discovery,
      FetchJson(ctx, Cat(absl::StripSuffix(issuer_, "/"), "/.well-known/openid-configuration")));
  if (const std::string& named = discovery["issuer"].as_string(); named != issuer_) {
    return absl::FailedPreconditionError(Cat("it calls itself ", Quote(Abbreviate(named))));
  }
  KEELSON_ASSIGN_OR_RETURN(const Value set, FetchJson(ctx, discovery["jwks_uri"].as_string()));
  if (!set["keys"].is_array()) return absl::FailedPreconditionError("its jwks_uri has no key set");
  Keys keys;
  for (const Value& jwk : set["keys"].as_array()) {
    KeyPtr key = keys.size() < kMaxProviderKeys ? ReadPublishedKey(jwk) : nullptr;
    if (key != nullptr) keys.push_back(std::move(key));
  }
  return keys;
}

absl::StatusOr<Value> ProviderKeys::FetchJson(const Context& ctx, const std::string& url) const {
  constexpr std::string_view kScheme = "https://";
  if (!url.starts_with(kScheme)) {
    return absl::FailedPreconditionError(Cat(Quote(Abbreviate(url)), " is not an https URL"));
  }
  const std::size_t path = std::min(url.find_first_of("/?", kScheme.size()), url.size());
  KEELSON_ASSIGN_OR_RETURN(
      const auto transport,
      http::MakeSocketTransport(
          {.url = url.substr(0, path), .tls = {.authorities = authorities_}, .http2 = false}));
  const std::string target = Cat(url[path] == '/' ? "" : "/", url.substr(path));
  KEELSON_ASSIGN_OR_RETURN(
      const auto reply,
      transport->Send(ctx, {.target = target, .headers = {{"Accept", "application/json"}}}));
  if (reply->status() != 200) {
    return absl::UnavailableError(Cat(Quote(Abbreviate(url)), " answered ", reply->status()));
  }
  KEELSON_ASSIGN_OR_RETURN(const std::string body, reply->ReadAll(ctx, kMaxDocumentBytes));
  return ParseJson(body);
}

}  // namespace keelson::tokens
