// SPDX-License-Identifier: Apache-2.0
#include "apiserver/routing/request_info.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "apiserver/dialect.h"
#include "apiserver/routing/route_table.h"
#include "apiserver/routing/segments.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/escape.h"
#include "keelson/http/url.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/validation.h"

namespace keelson::apiserver {
namespace {

// Reads /api/VERSION or /apis/GROUP/VERSION. The version is empty for any other path.
std::pair<std::string_view, std::string_view> TakeGroupVersion(Segments& path) {
  const std::string_view root = path.Take();
  const std::string_view group = root == "apis" ? path.Take() : "";
  if (root != "api" && group.empty()) return {};
  return {group, path.Take()};
}

// Leaves `info` alone unless the path reaches a resource.
void ParseResourcePath(const RouteTable& table, RequestInfo& info) {
  Access& access = info.access;
  Segments path(access.path);
  const auto [group, version] = TakeGroupVersion(path);
  if (version.empty() || path.Peek().empty()) return;
  info.routes = table.FindVersion(group, version);
  access.resource.group = group;
  access.resource.version = version;
  if (ParsePrefixedProxy(path, info)) return;

  if (Segments ahead = path; ahead.Take() == "watch" && !ahead.Peek().empty()) {
    info.watch_prefix = true;
    path = ahead;
  }
  if (HasNamespaceInPath(info)) ParseNamespace(path, info);
  access.resource.resource = path.Take();
  info.named = !path.done();
  access.name = path.Take();
  const bool has_subresource = !path.done();
  const std::string_view subresource = path.Take();
  access.subresource = subresource;
  if (subresource == kProxySubresource) {
    info.proxy_prefix_size = subresource.data() + subresource.size() - access.path.data();
  }
  info.unroutable = !path.done() || (info.named && access.name.empty()) ||
                    (has_subresource && access.subresource.empty());
}

Verb ResourceVerb(std::string_view method, const RequestInfo& info) {
  if (info.watch_prefix) return method == "GET" ? Verb::kWatch : Verb::kOther;
  if (method == "GET" || (method == "HEAD" && info.proxy_prefix_size > 0)) {
    if (info.named) return Verb::kGet;
    return info.query.Flag("watch").value_or(false) ? Verb::kWatch : Verb::kList;
  }
  if (method == "POST") return Verb::kCreate;
  if (method == "PUT") return Verb::kUpdate;
  if (method == "PATCH") return Verb::kPatch;
  if (method == "DELETE") return info.named ? Verb::kDelete : Verb::kDeleteCollection;
  return Verb::kOther;
}

bool IsForConnector(const RequestInfo& info) {
  if (info.routes == nullptr || info.access.subresource.empty()) return false;
  const auto endpoint = info.routes->Find(info.resource_in_url().resource, info.access.subresource);
  return endpoint != nullptr && endpoint->connector != nullptr;
}

// A selector that fixes the name lets a rule for that one name allow a list or a watch.
void ParseFieldSelector(RequestInfo& info) {
  const auto& fields = info.fields.emplace(FieldsInQuery(info));
  if (!fields.ok() || info.named || info.verb == Verb::kDeleteCollection) return;
  const std::optional<std::string_view> name = fields->RequiredValue("metadata.name");
  if (name && IsPathSegment(*name)) info.access.name = *name;
}

}  // namespace

void ParseNamespace(Segments& path, RequestInfo& info) {
  Segments ahead = path;
  if (ahead.Take() != "namespaces") return;
  info.access.namespace_ = ahead.Take();
  if (ahead.Peek().empty() || ahead.Peek() == "status" || ahead.Peek() == "finalize") return;
  info.in_namespace = true;
  path = ahead;
}

std::string_view VerbName(Verb verb) {
  static constexpr std::string_view kNames[] = {
      "", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"};
  return kNames[static_cast<int>(verb)];
}

absl::StatusOr<RequestInfo> ParseRequest(const http::Request& request, const RouteTable& table) {
  absl::StatusOr<http::Target> target = http::Target::Parse(request.target);
  if (!target.ok()) return BadRequestError(ToStd(target.status().message()));
  RequestInfo info;
  info.access.path = std::move(target->path);
  info.query = Query(std::move(target->query));
  ParseResourcePath(table, info);
  if (!info.access.is_resource()) {
    info.access.verb = absl::AsciiStrToLower(request.method);
    return info;
  }
  KEELSON_RETURN_IF_ERROR(TranslateRequest(request.method, info));
  info.forwarded = info.proxy_prefix_size > 0 || IsForConnector(info);
  info.verb = ResourceVerb(request.method, info);
  info.access.verb = VerbName(info.verb);
  if (info.verb == Verb::kList || info.verb == Verb::kWatch ||
      info.verb == Verb::kDeleteCollection) {
    ParseFieldSelector(info);
  }
  return info;
}

const VersionRoutes* VersionOfTarget(std::string_view target, const RouteTable& table) {
  std::string decoded;
  http::AppendUnescaped(decoded, target.substr(0, target.find('?')));
  Segments path(decoded);
  const auto [group, version] = TakeGroupVersion(path);
  return table.FindVersion(group, version);
}

bool IsPathSegment(std::string_view name) {
  return !name.empty() && CheckPathSegmentName(name).empty();
}

}  // namespace keelson::apiserver
