// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "apiserver/routing/query.h"
#include "keelson/apiserver/auth.h"
#include "keelson/http/message.h"
#include "keelson/meta/selector.h"

namespace keelson::apiserver {

class RouteTable;
class Segments;
struct VersionRoutes;

inline constexpr std::string_view kProxySubresource = "proxy";

enum class Verb {
  kOther,
  kGet,
  kList,
  kWatch,
  kCreate,
  kUpdate,
  kPatch,
  kDelete,
  kDeleteCollection,
};

// "get", "deletecollection" and so on; empty for kOther.
std::string_view VerbName(Verb verb);

// How a URL asks for the subresource `proxy`: after the name, by a prefix, or in a way that its
// version does not have.
enum class ProxyForm { kSubresource, kPrefix, kRedirect, kNone };

// The one reading of a request's method and target. Authorization and routing both go by it, so
// no spelling of a path can mean one thing to a rule and another to a resource.
struct RequestInfo {
  const GroupVersionResource& resource_in_url() const { return alias ? *alias : access.resource; }

  Access access;
  Query query;

  // The rest is for a resource request.
  Verb verb = Verb::kOther;
  // Those of the URL's version, or null. The route table keeps them alive.
  const VersionRoutes* routes = nullptr;
  // The URL's names for the resource in `access`, where they have been translated.
  std::optional<GroupVersionResource> alias;
  // The URL puts the resource in a namespace, as /namespaces/NAME/ in front of it does.
  bool in_namespace = false;
  // The path has a name, as opposed to a field selector giving `access` one.
  bool named = false;
  // The path has /watch/ in front of the resource.
  bool watch_prefix = false;
  // The path has an empty segment, or goes on after the subresource.
  bool unroutable = false;
  // For the subresource `proxy`, how much of the path leads up to its end. Otherwise 0.
  std::size_t proxy_prefix_size = 0;
  ProxyForm proxy_form = ProxyForm::kSubresource;
  // It is for `proxy` or for a rest::Connector, so another server answers, and may take long.
  bool forwarded = false;
  // Set for a list, a watch or a deletecollection. An error waits until the caller is authorized.
  std::optional<absl::StatusOr<FieldSelector>> fields;
};

// BadRequest: the target is malformed.
absl::StatusOr<RequestInfo> ParseRequest(const http::Request& request, const RouteTable& table);

// Reads /namespaces/NAME, and passes over it unless the Namespace itself is meant.
void ParseNamespace(Segments& path, RequestInfo& info);

// The version that `target` lies in, even if the rest of it is malformed; or null.
const VersionRoutes* VersionOfTarget(std::string_view target, const RouteTable& table);

// Whether `name` can stand in a URL as it is: not empty, "." or "..", and with no '/' or '%'.
bool IsPathSegment(std::string_view name);

}  // namespace keelson::apiserver
