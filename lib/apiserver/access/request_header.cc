// SPDX-License-Identifier: Apache-2.0
#include "keelson/apiserver/request_header.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/strings.h"
#include "keelson/http/escape.h"
#include "keelson/http/tls.h"

namespace keelson {
namespace {

using Names = std::vector<std::string>;

std::string FirstValue(const http::Headers& headers, const Names& names) {
  for (const std::string& name : names) {
    if (const std::string_view value = headers.Get(name); !value.empty()) return std::string(value);
  }
  return "";
}

class RequestHeaderAuthenticator final : public Authenticator {
 public:
  RequestHeaderAuthenticator(RequestHeaderOptions options, Names fingerprints)
      : options_(std::move(options)), fingerprints_(std::move(fingerprints)) {}

  absl::StatusOr<std::optional<User>> Authenticate(const Context& /*ctx*/,
                                                   const http::Request& request) override {
    const std::optional<http::PeerCertificate>& peer = request.peer_certificate;
    if (!peer || std::ranges::count(fingerprints_, peer->authority) == 0) return std::nullopt;
    if (!IsProxy(*peer)) {
      return absl::UnauthenticatedError(
          Cat(Quote(peer->common_name), " is not among the allowed names of a front proxy"));
    }
    User user = UserIn(request.headers);
    if (user.name.empty()) return std::nullopt;
    return user;
  }

  std::string Authorities() const override { return options_.authorities; }

  bool IsProxy(const http::PeerCertificate& certificate) const override {
    const Names& allowed = options_.allowed_names;
    return std::ranges::count(fingerprints_, certificate.authority) > 0 &&
           (allowed.empty() || std::ranges::count(allowed, certificate.common_name) > 0);
  }

 private:
  User UserIn(const http::Headers& headers) const {
    User user{.name = FirstValue(headers, options_.username_headers),
              .uid = FirstValue(headers, options_.uid_headers)};
    for (const std::string& name : options_.group_headers) {
      for (const std::string_view group : headers.GetAll(name)) {
        if (!group.empty()) user.groups.emplace_back(group);
      }
    }
    for (const std::string& prefix : options_.extra_header_prefixes) {
      for (const auto& [name, value] : headers) {
        if (!absl::StartsWithIgnoreCase(name, prefix)) continue;
        std::string key;
        http::AppendUnescaped(key, absl::AsciiStrToLower(name.substr(prefix.size())));
        user.extra[key].push_back(value);
      }
    }
    return user;
  }

  const RequestHeaderOptions options_;
  const Names fingerprints_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Authenticator>> MakeRequestHeaderAuthenticator(
    RequestHeaderOptions options, std::string_view users_authorities) {
  absl::StatusOr<Names> fingerprints = http::Fingerprints(options.authorities);
  if (!fingerprints.ok()) {
    return absl::InvalidArgumentError(
        Cat("the authorities of a front proxy: ", fingerprints.status().message()));
  }
  if (options.allowed_names.empty() &&
      std::ranges::find_first_of(*fingerprints,
                                 http::Fingerprints(users_authorities).value_or(Names())) !=
          fingerprints->end()) {
    return absl::InvalidArgumentError(
        "one authority vouches for both users and front proxies, so any user could speak for any "
        "other; give the proxies' allowed names, or an authority of their own");
  }
  options.authorities = *http::CertificatesIn(options.authorities);
  for (const Names* names : {&options.username_headers, &options.uid_headers,
                             &options.group_headers, &options.extra_header_prefixes}) {
    if (std::ranges::count(*names, "") > 0) {
      return absl::InvalidArgumentError("the name of a front proxy's header is empty");
    }
  }
  return std::make_shared<RequestHeaderAuthenticator>(std::move(options), *std::move(fingerprints));
}

}  // namespace keelson
