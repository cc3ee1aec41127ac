// SPDX-License-Identifier: Apache-2.0
#include "apiserver/routing/request_info.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "apiserver/routing/route_table.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/escape.h"
#include "keelson/http/url.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/validation.h"
#include "keelson/rest/dialect.h"

namespace keelson::apiserver {
namespace {

// Walks a path's segments. One slash at the end is no segment.
class Segments {
 public:
  explicit Segments(std::string_view path) : rest_(path) {
    if (rest_.ends_with('/')) rest_.remove_suffix(1);
  }

  bool done() const { return rest_.empty(); }
  std::string_view Peek() const { return done() ? rest_ : rest_.substr(1, rest_.find('/', 1) - 1); }
  std::string_view Take() {
    const std::string_view segment = Peek();
    rest_.remove_prefix(std::min(rest_.size(), segment.size() + 1));
    return segment;
  }

 private:
  std::string_view rest_;  // Starts with a slash.
};

// Reads /namespaces/NAME, and passes over it unless the Namespace itself is meant.
void ParseNamespace(Segments& path, RequestInfo& info) {
  Segments ahead = path;
  if (ahead.Take() != "namespaces") return;
  info.access.namespace_ = ahead.Take();
  if (ahead.Peek().empty() || ahead.Peek() == "status" || ahead.Peek() == "finalize") return;
  info.in_namespace = true;
  path = ahead;
}

// Reads /api/VERSION or /apis/GROUP/VERSION. The version is empty for any other path.
std::pair<std::string_view, std::string_view> TakeGroupVersion(Segments& path) {
  const std::string_view root = path.Take();
  const std::string_view group = root == "apis" ? path.Take() : "";
  if (root != "api" && group.empty()) return {};
  return {group, path.Take()};
}

// Reads /proxy or /redirect, and then [/namespaces/NAME]/RESOURCE/ID, if the path has those.
bool ParsePrefixedProxy(Segments path, RequestInfo& info) {
  const std::string_view prefix = path.Take();
  if ((prefix != "proxy" && prefix != "redirect") || path.Peek().empty()) return false;
  Access& access = info.access;
  info.proxy_form = prefix == "proxy" ? ProxyForm::kPrefix : ProxyForm::kRedirect;
  ParseNamespace(path, info);
  access.resource.resource = path.Take();
  access.subresource = kProxySubresource;
  const std::string_view id = path.Take();
  access.name = id;
  info.named = true;
  info.proxy_prefix_size = id.data() + id.size() - access.path.data();
  info.unroutable = id.empty() || (info.proxy_form == ProxyForm::kRedirect && !path.done());
  return true;
}

// Leaves `info` alone unless the path reaches a resource.
void ParseResourcePath(const RouteTable& table, RequestInfo& info) {
  Access& access = info.access;
  Segments path(access.path);
  const auto [group, version] = TakeGroupVersion(path);
  if (version.empty() || path.Peek().empty()) return;
  info.routes = table.FindVersion(group, version);
  if (info.routes != nullptr) info.dialect = info.routes->dialect();
  access.resource.group = group;
  access.resource.version = version;
  if (info.dialect != nullptr && info.dialect->proxy_prefixes && ParsePrefixedProxy(path, info))
    return;

  if (Segments ahead = path; ahead.Take() == "watch" && !ahead.Peek().empty()) {
    info.watch_prefix = true;
    path = ahead;
  }
  if (info.dialect == nullptr || !info.dialect->namespace_in_query) ParseNamespace(path, info);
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

// `own` is the resource's endpoint, or null.
absl::Status ParseNamespaceParameter(std::string_view method, const Endpoint* own,
                                     RequestInfo& info) {
  Access& access = info.access;
  if (own != nullptr && !own->route.resource.namespaced) {
    // A rule for one namespace must not come to cover what lies in none.
    if (access.resource.resource == "namespaces") access.namespace_ = access.name;
    return absl::OkStatus();
  }
  access.namespace_ = info.query.Text("namespace");
  if (access.namespace_.empty() && (info.named || method == "POST")) access.namespace_ = "default";
  info.in_namespace = !access.namespace_.empty();
  if (!info.in_namespace || IsPathSegment(access.namespace_)) return absl::OkStatus();
  return BadRequestError(Cat("the namespace ", Quote(Abbreviate(access.namespace_)),
                             " is invalid: it may not be '.' or '..', or contain '/' or '%'"));
}

// Makes `info.access` what it would be for the same request in the service's own version. Returns
// the service's kind, or null if there is no such resource.
absl::StatusOr<const Kind*> TranslateDialect(std::string_view method, RequestInfo& info) {
  const auto own = info.routes->Find(info.access.resource.resource, "");
  const Kind* kind = own != nullptr ? &own->route.service->kind() : nullptr;
  if (kind == nullptr) {
    info.unroutable = true;
  } else if (!kind->plural.empty()) {
    info.alias = std::exchange(info.access.resource, kind->gvr());
  }
  if (info.dialect->namespace_in_query && !info.in_namespace) {
    KEELSON_RETURN_IF_ERROR(ParseNamespaceParameter(method, own.get(), info));
  }
  return kind;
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

absl::StatusOr<FieldSelector> FieldsInQuery(const RequestInfo& info, const Kind* own) {
  if (info.dialect == nullptr) return FieldSelector::Parse(info.query.Text("fieldSelector"));
  absl::StatusOr<FieldSelector> sent =
      FieldSelector::Parse(info.query.Text(info.dialect->fields_parameter));
  if (!sent.ok() || own == nullptr || !info.dialect->read_fields) return sent;
  return info.dialect->read_fields(*own, *sent);
}

// A selector that fixes the name lets a rule for that one name allow a list or a watch.
void ParseFieldSelector(const Kind* own, RequestInfo& info) {
  const auto& fields = info.fields.emplace(FieldsInQuery(info, own));
  if (!fields.ok() || info.named || info.verb == Verb::kDeleteCollection) return;
  const std::optional<std::string_view> name = fields->RequiredValue("metadata.name");
  if (name && IsPathSegment(*name)) info.access.name = *name;
}

}  // namespace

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
  const Kind* own = nullptr;
  if (info.dialect != nullptr) {
    KEELSON_ASSIGN_OR_RETURN(own, TranslateDialect(request.method, info));
  }
  info.verb = ResourceVerb(request.method, info);
  info.access.verb = VerbName(info.verb);
  if (info.verb == Verb::kList || info.verb == Verb::kWatch ||
      info.verb == Verb::kDeleteCollection) {
    ParseFieldSelector(own, info);
  }
  return info;
}

const rest::Dialect* DialectOfTarget(std::string_view target, const RouteTable& table) {
  std::string decoded;
  http::AppendUnescaped(decoded, target.substr(0, target.find('?')));
  Segments path(decoded);
  const auto [group, version] = TakeGroupVersion(path);
  const VersionRoutes* routes = table.FindVersion(group, version);
  return routes != nullptr ? routes->dialect() : nullptr;
}

bool IsPathSegment(std::string_view name) {
  return !name.empty() && CheckPathSegmentName(name).empty();
}

}  // namespace keelson::apiserver
