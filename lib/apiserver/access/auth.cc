// SPDX-License-Identifier: Apache-2.0
#include "keelson/apiserver/auth.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/strings.h"
#include "keelson/http/tls.h"

namespace keelson {
namespace {

class TokenTable final : public Authenticator {
 public:
  explicit TokenTable(std::map<std::string, User> users) : users_(std::move(users)) {}

  absl::StatusOr<std::optional<User>> Authenticate(const Context& /*ctx*/,
                                                   const http::Request& request) override {
    const std::string_view sent = BearerToken(request);
    if (sent.empty()) return std::nullopt;

    // Not a lookup, whose comparisons would stop at the first byte that differs.
    const User* found = nullptr;
    for (const auto& [token, user] : users_) {
      if (http::ConstantTimeEquals(token, sent)) found = &user;
    }
    if (found == nullptr) return absl::UnauthenticatedError("unknown bearer token");
    return *found;
  }

 private:
  const std::map<std::string, User> users_;
};

class CertificateSubject final : public Authenticator {
 public:
  absl::StatusOr<std::optional<User>> Authenticate(const Context& /*ctx*/,
                                                   const http::Request& request) override {
    const std::optional<http::PeerCertificate>& subject = request.peer_certificate;
    if (!subject || subject->common_name.empty()) return std::nullopt;
    return User{.name = subject->common_name, .groups = subject->organizations};
  }
};

bool IsPublicPath(std::string_view path) {
  return path == "/healthz" || path == "/livez" || path == "/readyz" || path == "/version" ||
         path == "/version/";
}

bool IsDiscoveryPath(std::string_view path) {
  const std::string_view root = path.substr(0, path.find('/', 1));
  return root == "/api" || root == "/apis" || root == "/openapi";
}

class BuiltInRules final : public Authorizer {
 public:
  Decision Authorize(const Context& /*ctx*/, const User& user, const Access& access) override {
    if (IsInGroup(user, kMastersGroup)) return {Decision::kAllow};
    if (access.is_resource() || access.verb != "get") return {};
    if (IsPublicPath(access.path) ||
        (IsDiscoveryPath(access.path) && IsInGroup(user, kAuthenticatedGroup))) {
      return {Decision::kAllow};
    }
    return {};
  }
};

class MinimalRules final : public Authorizer {
 public:
  Decision Authorize(const Context& ctx, const User& user, const Access& access) override {
    const bool applies = IsInGroup(user, kMastersGroup) || IsHealthPath(access.path);
    return applies ? BuiltInRules().Authorize(ctx, user, access) : Decision();
  }
};

class AuthorizerChain final : public Authorizer {
 public:
  explicit AuthorizerChain(std::vector<std::shared_ptr<Authorizer>> links)
      : links_(std::move(links)) {}

  Decision Authorize(const Context& ctx, const User& user, const Access& access) override {
    Decision undecided;
    for (const auto& link : links_) {
      Decision decision = link->Authorize(ctx, user, access);
      if (decision.verdict != Decision::kNoOpinion) return decision;
      undecided.error.Update(decision.error);
      if (decision.reason.empty()) continue;
      Append(undecided.reason, undecided.reason.empty() ? "" : "; ", decision.reason);
    }
    return undecided;
  }

 private:
  const std::vector<std::shared_ptr<Authorizer>> links_;
};

}  // namespace

bool IsInGroup(const User& user, std::string_view group) {
  return std::find(user.groups.begin(), user.groups.end(), group) != user.groups.end();
}

bool IsHealthPath(std::string_view path) {
  const std::string_view root = path.substr(0, path.find('/', 1));
  return root == "/healthz" || root == "/livez" || root == "/readyz";
}

User ServiceAccountUser(const ObjectKey& account) {
  return {.name = Cat("system:serviceaccount:", account.namespace_, ":", account.name),
          .groups = {"system:serviceaccounts", Cat("system:serviceaccounts:", account.namespace_)}};
}

std::string_view BearerToken(const http::Request& request) {
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view header = ToAbsl(request.headers.Get("Authorization"));
  if (!absl::StartsWithIgnoreCase(header, kScheme)) return {};
  return ToStd(absl::StripAsciiWhitespace(header.substr(kScheme.size())));
}

std::shared_ptr<Authenticator> MakeBearerTokenAuthenticator(std::map<std::string, User> users) {
  return std::make_shared<TokenTable>(std::move(users));
}

std::shared_ptr<Authenticator> MakeClientCertificateAuthenticator() {
  return std::make_shared<CertificateSubject>();
}

std::shared_ptr<Authorizer> DefaultAuthorizer() { return std::make_shared<BuiltInRules>(); }

std::shared_ptr<Authorizer> MinimalAuthorizer() { return std::make_shared<MinimalRules>(); }

std::shared_ptr<Authorizer> ChainAuthorizers(std::vector<std::shared_ptr<Authorizer>> authorizers) {
  return std::make_shared<AuthorizerChain>(std::move(authorizers));
}

}  // namespace keelson
