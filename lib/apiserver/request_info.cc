// SPDX-License-Identifier: Apache-2.0
#include "apiserver/request_info.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/http/url.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/validation.h"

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

// Leaves `info` alone unless the path reaches a resource.
void ParseResourcePath(RequestInfo& info) {
  Access& access = info.access;
  Segments path(access.path);
  const std::string_view root = path.Take();
  if (root != "api" && root != "apis") return;
  const std::string_view group = root == "apis" ? path.Take() : "";
  const std::string_view version = path.Take();
  if ((root == "apis" && group.empty()) || version.empty() || path.Peek().empty()) return;

  if (Segments ahead = path; ahead.Take() == "watch" && !ahead.Peek().empty()) {
    info.watch_prefix = true;
    path = ahead;
  }
  ParseNamespace(path, info);
  access.resource = {std::string(group), std::string(version), std::string(path.Take())};
  info.named = !path.done();
  access.name = path.Take();
  const bool has_subresource = !path.done();
  access.subresource = path.Take();
  info.unroutable = !path.done() || (info.named && access.name.empty()) ||
                    (has_subresource && access.subresource.empty());
}

Verb ResourceVerb(std::string_view method, const RequestInfo& info) {
  if (info.watch_prefix) return method == "GET" ? Verb::kWatch : Verb::kOther;
  if (method == "GET") {
    if (info.named) return Verb::kGet;
    return info.query.Flag("watch").value_or(false) ? Verb::kWatch : Verb::kList;
  }
  if (method == "POST") return Verb::kCreate;
  if (method == "PUT") return Verb::kUpdate;
  if (method == "PATCH") return Verb::kPatch;
  if (method == "DELETE") return info.named ? Verb::kDelete : Verb::kDeleteCollection;
  return Verb::kOther;
}

// A selector that fixes the name lets a rule for that one name allow a list or a watch.
void ParseFieldSelector(RequestInfo& info) {
  const auto& fields = info.fields.emplace(FieldSelector::Parse(info.query.Text("fieldSelector")));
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

absl::StatusOr<RequestInfo> ParseRequest(const http::Request& request) {
  absl::StatusOr<http::Target> target = http::Target::Parse(request.target);
  if (!target.ok()) return BadRequestError(ToStd(target.status().message()));
  RequestInfo info;
  info.access.path = std::move(target->path);
  info.query = Query(std::move(target->query));
  ParseResourcePath(info);
  if (!info.access.is_resource()) {
    info.access.verb = absl::AsciiStrToLower(request.method);
    return info;
  }
  info.verb = ResourceVerb(request.method, info);
  info.access.verb = VerbName(info.verb);
  if (info.verb == Verb::kList || info.verb == Verb::kWatch ||
      info.verb == Verb::kDeleteCollection) {
    ParseFieldSelector(info);
  }
  return info;
}

bool IsPathSegment(std::string_view name) {
  return !name.empty() && CheckPathSegmentName(name).empty();
}

}  // namespace keelson::apiserver
