// SPDX-License-Identifier: Apache-2.0
#include "keelson/tokens/oidc.h"

#include <algorithm>
#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/base_url.h"
#include "keelson/http/tls.h"
#include "tokens/format/claims.h"
#include "tokens/format/jwt.h"
#include "tokens/oidc/provider_keys.h"

namespace keelson {
namespace tokens {
namespace {

absl::Status IdTokenError(std::string_view why) {
  return absl::UnauthenticatedError(Cat("the ID token ", why));
}

// A claim that may be one value or a list.
Value::Array ValuesOf(const Value& claim) {
  if (claim.is_array() || claim.is_null()) return claim.as_array();
  Value::Array one;
  one.push_back(claim);
  return one;
}

bool IsSignedByAny(const Jwt& token, const Keys& keys) {
  return std::ranges::any_of(keys, [&](const KeyPtr& key) { return token.IsSignedBy(*key); });
}

class IdTokens final : public Authenticator {
 public:
  IdTokens(OidcOptions options, const ApiServerOptions& api)
      : options_(std::move(options)), clock_(api.clock), keys_(options_, api.clock, api.logger) {}

  absl::StatusOr<std::optional<User>> Authenticate(const Context& ctx,
                                                   const http::Request& request) override {
    const std::string_view text = BearerToken(request);
    if (!LooksLikeJwt(text)) return std::nullopt;
    KEELSON_ASSIGN_OR_RETURN(const Jwt token, Jwt::Parse(text));
    if (token.payload["iss"].as_string() != options_.issuer) return std::nullopt;
    // These come first, so that a stale token costs the provider nothing.
    KEELSON_RETURN_IF_ERROR(CheckClaims(token.payload));
    KEELSON_RETURN_IF_ERROR(CheckSignature(ctx, token));
    return UserOf(token.payload);
  }

 private:
  absl::Status CheckSignature(const Context& ctx, const Jwt& token) {
    absl::StatusOr<Keys> keys = keys_.Find(ctx, token.key_id);
    if (keys.ok() && IsSignedByAny(token, *keys)) return absl::OkStatus();
    keys_.Refresh(ctx);
    keys = keys_.Find(ctx, token.key_id);
    if (!keys.ok()) return IdTokenError(Cat("cannot be checked: ", keys.status().message()));
    return IsSignedByAny(token, *keys) ? absl::OkStatus()
                                       : IdTokenError("is signed by no key of its issuer");
  }

  absl::Status CheckClaims(const Value& claims) const {
    const auto is_ours = [&](const Value& audience) {
      return std::ranges::count(options_.audiences, audience.as_string()) > 0;
    };
    if (std::ranges::none_of(ValuesOf(claims["aud"]), is_ours)) {
      return IdTokenError("is for another audience");
    }
    const double now = absl::ToDoubleSeconds(clock_->Now() - absl::UnixEpoch());
    if (now >= claims["exp"].as_double()) return IdTokenError("has expired, or has no expiry");
    if (now + absl::ToDoubleSeconds(kLeeway) < claims["nbf"].as_double()) {
      return IdTokenError("is not valid yet");
    }
    for (const auto& [name, value] : options_.required_claims) {
      if (claims[name] != Value(value))
        return IdTokenError(Cat("lacks the required ", Quote(name)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<User> UserOf(const Value& claims) const {
    const std::string& name = claims[options_.username_claim].as_string();
    if (name.empty()) return IdTokenError(Cat("has no claim ", Quote(options_.username_claim)));
    const bool by_email = options_.username_claim == "email";
    if (const Value* verified = claims.Find("email_verified");
        by_email && verified && !verified->as_bool()) {
      return IdTokenError("has an email address that is not verified");
    }
    User user{.name =
                  options_.username_prefix.value_or(by_email ? "" : options_.issuer + "#") + name};
    bool reserved = user.name.starts_with("system:");
    for (const Value& group :
         ValuesOf(options_.groups_claim.empty() ? Value() : claims[options_.groups_claim])) {
      if (!group.is_string()) return IdTokenError("has a group that is not a string");
      reserved |= user.groups.emplace_back(options_.groups_prefix + group.as_string())
                      .starts_with("system:");
    }
    if (reserved) return IdTokenError("has a user or a group that begins with \"system:\"");
    return user;
  }

  const OidcOptions options_;
  const std::shared_ptr<Clock> clock_;
  ProviderKeys keys_;
};

absl::Status CheckOidcOptions(const OidcOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(const http::BaseUrl url,
                           http::BaseUrl::Parse(options.issuer, "the OIDC issuer"));
  if (!url.tls || url.user_info) {
    return absl::InvalidArgumentError("the OIDC issuer must be an https URL with no user");
  }
  if (options.audiences.empty() || std::ranges::count(options.audiences, "") > 0 ||
      options.username_claim.empty()) {
    return absl::InvalidArgumentError("OIDC needs an audience, and a claim for the user's name");
  }
  if (options.authorities.empty()) return absl::OkStatus();
  return Explained("the OIDC provider's authorities",
                   http::Fingerprints(options.authorities).status());
}

}  // namespace
}  // namespace tokens

Extension Oidc(OidcOptions options) {
  return [kept = std::move(options)](Assembly& assembly) {
    KEELSON_RETURN_IF_ERROR(tokens::CheckOidcOptions(kept));
    assembly.api.authenticators.push_back(std::make_shared<tokens::IdTokens>(kept, assembly.api));
    return absl::OkStatus();
  };
}

}  // namespace keelson
