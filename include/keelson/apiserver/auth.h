// SPDX-License-Identifier: Apache-2.0
//
// Who is calling, and what they may do. Implementations are called on many threads at once, for
// every request, and may block.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/http/message.h"
#include "keelson/meta/identifiers.h"
#include "keelson/meta/user.h"

namespace keelson {

inline constexpr std::string_view kAnonymousUser = "system:anonymous";
inline constexpr std::string_view kUnauthenticatedGroup = "system:unauthenticated";
inline constexpr std::string_view kAuthenticatedGroup = "system:authenticated";
inline constexpr std::string_view kMastersGroup = "system:masters";

bool IsInGroup(const User& user, std::string_view group);

// Whether it is /healthz, /livez or /readyz, or lies below one.
bool IsHealthPath(std::string_view path);

// "system:serviceaccount:NAMESPACE:NAME", in the groups of all accounts and of its namespace's.
User ServiceAccountUser(const ObjectKey& account);

// The token of `Authorization: Bearer TOKEN`, which points into `request`; empty if it has none.
std::string_view BearerToken(const http::Request& request);

class Authenticator {
 public:
  virtual ~Authenticator() = default;

  // The caller, whom the server then adds to system:authenticated; nothing when the request has no
  // credentials of this sort.
  //
  // An error says that they are bad, and gives 401 unless another authenticator accepts the
  // request. Its message is logged and not sent; keep the credentials out of it. Only a
  // TooManyRequestsError is passed on as it is.
  virtual absl::StatusOr<std::optional<User>> Authenticate(const Context& ctx,
                                                           const http::Request& request) = 0;

  // PEM certificates of authorities whose client certificates it reads. A Server's port verifies
  // those, and lets them name no user by themselves: see PeerCertificate::authority. The answer may
  // change. These two must not block.
  virtual std::string Authorities() const { return {}; }
  // Whether the certificate is that of a front proxy, which speaks for others. No other
  // authenticator is then shown it.
  virtual bool IsProxy(const http::PeerCertificate& /*certificate*/) const { return false; }
};

// Accepts `Authorization: Bearer TOKEN` for the tokens that are the keys of `users`. The time it
// takes does not tell how much of a token was right.
std::shared_ptr<Authenticator> MakeBearerTokenAuthenticator(std::map<std::string, User> users);

// Accepts the client certificate that the transport verified: its common name is the user, and its
// organizations are the groups.
std::shared_ptr<Authenticator> MakeClientCertificateAuthenticator();

// What a caller asks to do.
struct Access {
  // On a resource: "get", "list", "watch", "create", "update", "patch", "delete",
  // "deletecollection", or one with no request of its own, such as "impersonate". On any other
  // path: the HTTP method in lower case.
  std::string verb;
  // Percent-decoded. All that there is to go by, unless is_resource().
  std::string path;

  // In a version that has a rest::Dialect, the service's own names and not those in the path.
  GroupVersionResource resource;
  std::string subresource;
  // Empty at the cluster scope. A Namespace counts as being inside itself.
  std::string namespace_;
  // Also set for a list or watch whose field selector fixes `metadata.name`.
  std::string name;

  bool is_resource() const { return !resource.resource.empty(); }
};

struct Decision {
  enum Verdict { kNoOpinion, kAllow, kDeny };

  Verdict verdict = kNoOpinion;
  // Shown to a caller who is refused.
  std::string reason;
  // Why it could not be decided. Unless the verdict is kAllow, the request gets 500 and not 403,
  // and this goes to the log.
  absl::Status error;
};

class Authorizer {
 public:
  virtual ~Authorizer() = default;

  // Anything but kAllow refuses the request with 403.
  virtual Decision Authorize(const Context& ctx, const User& user, const Access& access) = 0;
};

// Allows system:masters everything, any authenticated user to read discovery and OpenAPI, and
// anyone to read /healthz, /livez, /readyz and /version. It has no opinion on the rest.
std::shared_ptr<Authorizer> DefaultAuthorizer();

// The part of that which no policy should take away: system:masters, and the health checks.
std::shared_ptr<Authorizer> MinimalAuthorizer();

// Asks each in turn, until one allows or denies. None may be null.
std::shared_ptr<Authorizer> ChainAuthorizers(std::vector<std::shared_ptr<Authorizer>> authorizers);

}  // namespace keelson
