// SPDX-License-Identifier: Apache-2.0
#include "tokens/verifier.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/tls.h"
#include "keelson/meta/time.h"
#include "keelson/tokens/tokens.h"
#include "tokens/format/jwt.h"

namespace keelson::tokens {
namespace {

constexpr std::size_t kMaxRememberedTokens = 4096;

std::string ListAudiences(const Audiences& audiences) {
  const auto quoted = [](std::string* out, const std::string& text) { *out += Quote(text); };
  return Cat("[", Abbreviate(absl::StrJoin(audiences, " ", quoted)), "]");
}

absl::Status InvalidatedError(std::string_view kind, std::string_view name, std::string_view why) {
  return absl::UnauthenticatedError(Cat("service account token has been invalidated: its ", kind,
                                        " ", Quote(Abbreviate(name)), " ", why));
}

// Whether the object that a token names is still the one that it was issued for.
absl::Status CheckReferent(const Context& ctx, Lookup* objects, std::string_view kind,
                           const std::string& place, const Reference& named, absl::Time now) {
  if (objects == nullptr) return InvalidatedError(kind, named.name, "is not stored here");
  return objects->WithOne(ctx, {place, named.name}, [&](const Object* found) {
    if (found == nullptr) return InvalidatedError(kind, named.name, "is gone");
    const ObjectMeta& metadata = found->metadata();
    if (metadata.uid() != named.uid) return InvalidatedError(kind, named.name, "has another uid");
    if (metadata.has_deletion_timestamp() &&
        ToTime(metadata.deletion_timestamp()) < now - kLeeway) {
      return InvalidatedError(kind, named.name, "has been deleted");
    }
    return absl::OkStatus();
  });
}

absl::Status CheckHeldBySecret(const Context& ctx, Lookup* secrets, const ObjectKey& key,
                               std::string_view token) {
  if (secrets == nullptr) return InvalidatedError("Secret", key.name, "is not stored here");
  return secrets->WithOne(ctx, key, [&](const Object* found) {
    if (found == nullptr || found->metadata().has_deletion_timestamp()) {
      return InvalidatedError("Secret", key.name, "has been deleted");
    }
    const auto& data = found->As<core::v1::Secret>().data();
    const auto held = data.find("token");
    if (held == data.end() || !http::ConstantTimeEquals(held->second, token)) {
      return InvalidatedError("Secret", key.name, "does not hold it");
    }
    if (found->metadata().labels().contains("kubernetes.io/legacy-token-invalid-since")) {
      return InvalidatedError("Secret", key.name, "is marked as invalid");
    }
    return absl::OkStatus();
  });
}

}  // namespace

Audiences CommonAudiences(const Audiences& wanted, const Audiences& given) {
  std::vector<std::string_view> sorted(given.begin(), given.end());
  std::ranges::sort(sorted);
  Audiences common;
  std::ranges::copy_if(wanted, std::back_inserter(common), [&](std::string_view audience) {
    return std::ranges::binary_search(sorted, audience);
  });
  return common;
}

absl::StatusOr<std::optional<User>> Verifier::Authenticate(const Context& ctx,
                                                           const http::Request& request) {
  KEELSON_ASSIGN_OR_RETURN(std::optional<Verdict> verdict,
                           Verify(ctx, BearerToken(request), issuer_.api_audiences));
  if (!verdict) return std::nullopt;
  return std::move(verdict->user);
}

absl::StatusOr<std::optional<Verdict>> Verifier::Verify(const Context& ctx, std::string_view token,
                                                        const Audiences& wanted) {
  if (!LooksLikeJwt(token)) return std::nullopt;
  KEELSON_ASSIGN_OR_RETURN(const SignedPtr known, Recall(ctx, token));
  if (known == nullptr) return std::nullopt;
  const Claims& claims = known->claims;
  const Audiences& given = claims.audiences.empty() ? issuer_.api_audiences : claims.audiences;
  Audiences common = CommonAudiences(wanted, given);
  if (common.empty()) {
    return absl::UnauthenticatedError(Cat("token audiences ", ListAudiences(given),
                                          " is invalid for the target audiences ",
                                          ListAudiences(wanted)));
  }
  KEELSON_RETURN_IF_ERROR(claims.CheckTime(issuer_.clock->Now()));
  KEELSON_RETURN_IF_ERROR(CheckObjects(ctx, token, claims));
  return Verdict{claims.Holder(), std::move(common)};
}

absl::StatusOr<Verifier::SignedPtr> Verifier::Recall(const Context& ctx, std::string_view token) {
  if (token.size() > kMaxTokenBytes) return Jwt::Parse(token).status();
  std::string digest = Digest(token);
  std::unique_lock lock(mutex_);
  const auto found = signed_.find(digest);
  SignedPtr known = found != signed_.end() ? found->second : nullptr;
  lock.unlock();
  if (known != nullptr) {
    KEELSON_ASSIGN_OR_RETURN(const Keys keys, issuer_.keys->Trusted(ctx, known->key_id));
    if (!keys.empty()) return known;
  }
  KEELSON_ASSIGN_OR_RETURN(known, CheckSignature(ctx, token));
  if (known == nullptr) return known;
  lock.lock();
  if (signed_.size() >= kMaxRememberedTokens) signed_.clear();
  return signed_[std::move(digest)] = std::move(known);
}

absl::StatusOr<Verifier::SignedPtr> Verifier::CheckSignature(const Context& ctx,
                                                             std::string_view token) const {
  KEELSON_ASSIGN_OR_RETURN(const Jwt parts, Jwt::Parse(token));
  const std::string& named = parts.payload["iss"].as_string();
  if (std::ranges::count(issuer_.accepted_names, named) == 0 && named != kSecretTokenIssuer)
    return SignedPtr();
  KEELSON_ASSIGN_OR_RETURN(const Keys keys, issuer_.keys->Trusted(ctx, parts.key_id));
  for (const KeyPtr& key : keys) {
    if (!parts.IsSignedBy(*key)) continue;
    KEELSON_ASSIGN_OR_RETURN(Claims claims, Claims::Parse(parts.payload));
    return std::make_shared<const Signed>(Signed{key->id, std::move(claims)});
  }
  return absl::UnauthenticatedError("the token is signed by no key that this server trusts");
}

absl::Status Verifier::CheckObjects(const Context& ctx, std::string_view token,
                                    const Claims& claims) const {
  const std::string& place = claims.namespace_;
  // A Secret's token is allowed no leeway.
  const absl::Time now = claims.lives_in_secret() ? absl::InfiniteFuture() : issuer_.clock->Now();
  KEELSON_RETURN_IF_ERROR(
      CheckReferent(ctx, issuer_.accounts.get(), "ServiceAccount", place, claims.account, now));
  if (claims.lives_in_secret()) {
    return CheckHeldBySecret(ctx, issuer_.secrets.get(), {place, claims.secret->name}, token);
  }
  if (claims.secret) {
    KEELSON_RETURN_IF_ERROR(
        CheckReferent(ctx, issuer_.secrets.get(), "Secret", place, *claims.secret, now));
  }
  if (claims.pod) return CheckReferent(ctx, issuer_.pods.get(), "Pod", place, *claims.pod, now);
  if (claims.node) return CheckReferent(ctx, issuer_.nodes.get(), "Node", "", *claims.node, now);
  return absl::OkStatus();
}

}  // namespace keelson::tokens
