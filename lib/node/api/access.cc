// SPDX-License-Identifier: Apache-2.0
#include "node/api/access.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/strings.h"
#include "keelson/api/authentication/v1/types.pb.h"
#include "keelson/api/authorization/v1/types.pb.h"
#include "keelson/api/users.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/api.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/user.h"

namespace keelson::node {
namespace {

// The cause is about the agent's own rights, and so not for a caller who is yet to be let in.
absl::Status ReviewError(const Client& client, const char* kind, const absl::Status& cause) {
  client.options().logger.Log(LogLevel::kError, "a caller of the node's API cannot be checked",
                              {{"review", kind}, {"error", ToStd(cause.message())}});
  return InternalError(Cat("the node cannot make a ", kind, "; its log says why"));
}

absl::StatusOr<User> HolderOfToken(const Context& ctx, const Client& client, std::string token) {
  authentication::v1::TokenReview asked;
  asked.mutable_spec()->set_token(std::move(token));
  const auto review = Api<authentication::v1::TokenReview>(client).Create(ctx, std::move(asked));
  if (!review.ok()) return ReviewError(client, "TokenReview", review.status());
  if (!review->status().authenticated()) return MakeError(Reason::kUnauthorized, "Unauthorized");
  return api::UserIn(review->status().user());
}

absl::StatusOr<User> ApiCallerOf(const Context& ctx, const Client& client,
                                 const http::Request& request) {
  if (request.caller != nullptr) return *request.caller;
  if (const auto& peer = request.peer_certificate; peer && !peer->common_name.empty()) {
    User user{.name = peer->common_name, .groups = peer->organizations};
    user.groups.emplace_back("system:authenticated");
    return user;
  }
  constexpr char kScheme[] = "Bearer ";
  const absl::string_view header =
      absl::StripAsciiWhitespace(ToAbsl(request.headers.Get("Authorization")));
  if (!absl::StartsWithIgnoreCase(header, kScheme)) {
    return MakeError(Reason::kUnauthorized, "Unauthorized");
  }
  return HolderOfToken(ctx, client,
                       std::string(absl::StripAsciiWhitespace(header.substr(sizeof(kScheme) - 1))));
}

std::string VerbOfMethod(std::string_view method) {
  if (method == "POST") return "create";
  if (method == "PUT") return "update";
  return absl::AsciiStrToLower(ToAbsl(method));
}

authorization::v1::SubjectAccessReview AccessReviewOf(const User& user, const std::string& verb,
                                                      const std::string& node_name,
                                                      const std::string& subresource) {
  authorization::v1::SubjectAccessReview review;
  authorization::v1::SubjectAccessReviewSpec& spec = *review.mutable_spec();
  api::SetUser(user, spec);
  authorization::v1::ResourceAttributes& wanted = *spec.mutable_resource_attributes();
  wanted.set_verb(verb);
  wanted.set_version("v1");
  wanted.set_resource("nodes");
  wanted.set_subresource(subresource);
  wanted.set_name(node_name);
  return review;
}

}  // namespace

absl::Status CheckApiCaller(const Context& ctx, const Client& client, const std::string& node_name,
                            const http::Request& request, const std::string& narrower) {
  KEELSON_ASSIGN_OR_RETURN(const User user, ApiCallerOf(ctx, client, request));
  const std::string verb = VerbOfMethod(request.method);
  for (const std::string& subresource : {narrower, std::string("proxy")}) {
    if (subresource.empty()) continue;
    const auto review = Api<authorization::v1::SubjectAccessReview>(client).Create(
        ctx, AccessReviewOf(user, verb, node_name, subresource));
    if (!review.ok()) return ReviewError(client, "SubjectAccessReview", review.status());
    if (review->status().allowed()) return absl::OkStatus();
  }
  return MakeError(Reason::kForbidden, Cat("Forbidden (user=", user.name, ", verb=", verb,
                                           ", resource=nodes, subresource(s)=[", narrower,
                                           narrower.empty() ? "" : " ", "proxy])"));
}

}  // namespace keelson::node
