// SPDX-License-Identifier: Apache-2.0
#include "apiserver/access/identity.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/escape.h"
#include "keelson/meta/errors.h"

namespace keelson::apiserver {
namespace {

// Every user is in either system:authenticated or system:unauthenticated.
void AddStandingGroup(User& user) {
  if (IsInGroup(user, kUnauthenticatedGroup)) return;
  if (user.name == kAnonymousUser) {
    user.groups.emplace_back(kUnauthenticatedGroup);
  } else if (!IsInGroup(user, kAuthenticatedGroup)) {
    user.groups.emplace_back(kAuthenticatedGroup);
  }
}

absl::StatusOr<User> AuthenticateCaller(Exchange& exchange) {
  if (exchange.request.caller != nullptr) return *exchange.request.caller;
  const auto& authenticators = exchange.options.authenticators;
  std::optional<http::PeerCertificate>& shown = exchange.request.peer_certificate;
  const auto is_its_proxy = [&shown](const auto& one) { return shown && one->IsProxy(*shown); };
  const auto proxys = std::ranges::find_if(authenticators, is_its_proxy);
  std::optional<http::PeerCertificate> hidden;
  if (proxys != authenticators.end()) hidden = shown;
  const absl::Cleanup restore = [&] {
    if (hidden) shown = std::move(hidden);
  };
  absl::Status refusal;
  for (const auto& authenticator : authenticators) {
    if (hidden) shown = authenticator == *proxys ? hidden : std::nullopt;
    absl::StatusOr<std::optional<User>> answer =
        authenticator->Authenticate(exchange.call.ctx, exchange.request);
    if (!answer.ok()) {
      if (refusal.ok() || IsTooManyRequests(answer.status())) refusal = answer.status();
    } else if (std::optional<User>& user = *answer) {
      return *std::move(user);
    }
  }
  if (refusal.ok()) return User{.name = std::string(kAnonymousUser)};
  if (IsTooManyRequests(refusal)) return refusal;
  exchange.withheld_cause = std::string(refusal.message());
  return MakeError(Reason::kUnauthorized, "Unauthorized");
}

// A header's name has no case and few symbols, so an extra's key comes percent-encoded.
std::string ExtraKey(absl::string_view encoded) {
  std::string key;
  http::AppendUnescaped(key, absl::AsciiStrToLower(encoded));
  return key;
}

// The user that the Impersonate headers describe; an empty one when there are none.
User ImpersonatedUser(const http::Headers& headers) {
  constexpr absl::string_view kPrefix = "Impersonate-";
  constexpr absl::string_view kExtra = "Extra-";
  User user;
  for (const auto& [name, value] : headers) {
    if (!absl::StartsWithIgnoreCase(name, kPrefix)) continue;
    const absl::string_view part = absl::string_view(name).substr(kPrefix.size());
    if (absl::EqualsIgnoreCase(part, "User") && user.name.empty()) user.name = value;
    if (absl::EqualsIgnoreCase(part, "Uid") && user.uid.empty()) user.uid = value;
    if (absl::EqualsIgnoreCase(part, "Group")) user.groups.push_back(value);
    if (absl::StartsWithIgnoreCase(part, kExtra)) {
      user.extra[ExtraKey(part.substr(kExtra.size()))].push_back(value);
    }
  }
  return user;
}

std::optional<ObjectKey> ServiceAccountOf(const std::string& user_name) {
  const std::vector<std::string> parts = absl::StrSplit(user_name, absl::MaxSplits(':', 4));
  if (parts.size() != 4 || parts[0] != "system" || parts[1] != "serviceaccount" ||
      !IsPathSegment(parts[2]) || !IsPathSegment(parts[3])) {
    return std::nullopt;
  }
  return ObjectKey{parts[2], parts[3]};
}

// Each part of an identity takes a permission of its own.
std::vector<Access> ImpersonationAccesses(const User& user,
                                          const std::optional<ObjectKey>& account) {
  std::vector<Access> accesses;
  const auto add = [&](const char* group, const char* resource,
                       const std::string& name) -> Access& {
    return accesses.emplace_back(
        Access{.verb = "impersonate", .resource = {group, "v1", resource}, .name = name});
  };
  if (account) {
    add("", "serviceaccounts", account->name).namespace_ = account->namespace_;
  } else {
    add("", "users", user.name);
  }
  for (const std::string& group : user.groups) add("", "groups", group);
  for (const auto& [key, values] : user.extra) {
    for (const std::string& value : values) {
      add("authentication.k8s.io", "userextras", value).subresource = key;
    }
  }
  if (!user.uid.empty()) add("authentication.k8s.io", "uids", user.uid);
  return accesses;
}

// Clients match on this wording.
std::string DescribeAccess(const Access& access) {
  if (!access.is_resource()) return Cat(access.verb, " path ", Quote(access.path));
  const std::string resource =
      Cat(access.resource.resource, access.subresource.empty() ? "" : "/", access.subresource);
  const std::string scope = access.namespace_.empty()
                                ? "at the cluster scope"
                                : Cat("in the namespace ", Quote(access.namespace_));
  return Cat(access.verb, " resource ", Quote(resource), " in API group ",
             Quote(access.resource.group), " ", scope);
}

}  // namespace

absl::Status Authenticate(Exchange& exchange) {
  KEELSON_ASSIGN_OR_RETURN(exchange.call.user, AuthenticateCaller(exchange));
  AddStandingGroup(exchange.call.user);
  return absl::OkStatus();
}

absl::Status Impersonate(Exchange& exchange) {
  User user = ImpersonatedUser(exchange.request.headers);
  if (user == User()) return absl::OkStatus();
  if (user.name.empty()) {
    return BadRequestError("impersonating a group, a uid or an extra needs Impersonate-User too");
  }
  const std::optional<ObjectKey> account = ServiceAccountOf(user.name);
  for (const Access& access : ImpersonationAccesses(user, account)) {
    KEELSON_RETURN_IF_ERROR(Authorize(exchange, access));
  }
  if (account && user.groups.empty()) user.groups = ServiceAccountUser(*account).groups;
  AddStandingGroup(user);
  if (exchange.audit) exchange.audit->NoteImpersonated(user);
  exchange.call.user = std::move(user);
  return absl::OkStatus();
}

absl::Status Authorize(const Exchange& exchange, const Access& access) {
  const rest::Call& call = exchange.call;
  const Decision decision = exchange.options.authorizer->Authorize(call.ctx, call.user, access);
  if (exchange.audit) exchange.audit->NoteDecision(decision);
  if (decision.verdict == Decision::kAllow) return absl::OkStatus();
  if (!decision.error.ok()) {
    exchange.withheld_cause = std::string(decision.error.message());
    return InternalError("the request could not be authorized; the server's log has the details");
  }
  return ForbiddenError(access.resource.group_resource(), access.name,
                        Cat("User ", Quote(call.user.name), " cannot ", DescribeAccess(access),
                            decision.reason.empty() ? "" : ": ", decision.reason));
}

absl::Status AuthorizeCreation(const Exchange& exchange) {
  Access access = exchange.info.access;
  access.verb = VerbName(Verb::kCreate);
  return Authorize(exchange, access);
}

}  // namespace keelson::apiserver
