// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/request.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "client/client_state.h"
#include "client/dialect.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/url.h"

namespace keelson {
namespace {

using QueryParameters = std::vector<std::pair<std::string, std::string>>;

bool IsPathSegment(std::string_view text) {
  return text != "." && text != ".." && text.find_first_of("/%") == std::string_view::npos;
}

std::string_view TextOf(const std::optional<std::string>& part) {
  return part ? std::string_view(*part) : std::string_view();
}

void InsertSorted(QueryParameters& query, std::string_view name, std::string_view value) {
  const auto after = std::ranges::upper_bound(
      query, name, {}, [](const auto& entry) -> std::string_view { return entry.first; });
  query.emplace(after, name, value);
}

}  // namespace

RequestBuilder::RequestBuilder(Client client, std::string method, const GroupVersion& version)
    : client_(std::move(client)), version_(version), max_retries_(client_.options().max_retries) {
  request_.method = std::move(method);
  Header("Accept", "application/json");
  if (!client_.options().user_agent.empty()) Header("User-Agent", client_.options().user_agent);
  if (version.version.empty() || !IsPathSegment(version.group) || !IsPathSegment(version.version)) {
    Fail(Cat(Quote(version.ToString()), " is not an API version"));
  }
  Prefix(version.group.empty() ? "api" : "apis", version.group, version.version);
}

RequestBuilder& RequestBuilder::Namespace(std::string_view name) {
  return SetOnce(namespace_, "namespace", name);
}

RequestBuilder& RequestBuilder::Resource(std::string_view resource) {
  if (resource.empty()) return Fail("the resource may not be empty");
  return SetOnce(resource_, "resource", resource);
}

RequestBuilder& RequestBuilder::Name(std::string_view name) {
  return name.empty() ? Fail("the name may not be empty") : SetOnce(name_, "name", name);
}

RequestBuilder& RequestBuilder::SubResource(std::string_view subresource) {
  return SetOnce(subresource_, "subresource", subresource);
}

RequestBuilder& RequestBuilder::Param(std::string_view name, std::string_view value) {
  InsertSorted(query_, name, value);
  return *this;
}

RequestBuilder& RequestBuilder::Labels(std::string_view selector) {
  if (selector.empty()) return *this;
  return Param(client_internal::LabelsParameter(client_.options(), version_), selector);
}

RequestBuilder& RequestBuilder::Fields(std::string_view selector) {
  fields_ = selector;
  return *this;
}

RequestBuilder& RequestBuilder::Header(std::string_view name, std::string_view value) {
  request_.headers.Set(name, value);
  return *this;
}

RequestBuilder& RequestBuilder::Body(std::string body, std::string_view content_type) {
  request_.body = std::move(body);
  return Header("Content-Type", content_type);
}

RequestBuilder& RequestBuilder::MaxRetries(int retries) {
  max_retries_ = retries;
  return *this;
}

absl::StatusOr<std::string> RequestBuilder::Target() const {
  KEELSON_RETURN_IF_ERROR(error_);
  if (namespace_ == "" && (name_ || request_.method == "POST")) {
    return absl::InvalidArgumentError(Cat("a namespace is needed to ", request_.method, " ",
                                          resource_.value_or("an object"),
                                          name_ ? Cat(" ", Quote(Abbreviate(*name_))) : ""));
  }
  KEELSON_ASSIGN_OR_RETURN(
      const http::Target selected,
      client_internal::SpellSelection(client_.options(), version_,
                                      {TextOf(namespace_), TextOf(resource_), fields_}));
  http::Target target{.path = prefix_ + selected.path, .query = query_};
  for (const std::string_view part : {TextOf(name_), TextOf(subresource_)}) {
    if (!part.empty()) Append(target.path, "/", part);
  }
  target.path += suffix_;
  if (target.path.empty()) target.path = "/";
  for (const auto& [name, value] : selected.query) InsertSorted(target.query, name, value);
  return target.ToString();
}

absl::StatusOr<ApiReply> RequestBuilder::Do(const Context& ctx) const {
  std::string body;
  KEELSON_ASSIGN_OR_RETURN(const std::unique_ptr<http::Reply> reply, Run(ctx, &body));
  return ApiReply{reply->status(), reply->headers(), std::move(body)};
}

absl::StatusOr<std::unique_ptr<http::Reply>> RequestBuilder::Open(const Context& ctx) const {
  return Run(ctx, nullptr);
}

RequestBuilder& RequestBuilder::Extend(std::string& path,
                                       std::initializer_list<std::string_view> segments) {
  for (const std::string_view segment : segments) {
    for (const absl::string_view part : absl::StrSplit(ToAbsl(segment), '/', absl::SkipEmpty())) {
      if (part == "..") return Fail(Cat("the path ", Quote(Abbreviate(segment)), " holds \"..\""));
      if (part != ".") Append(path, "/", part);
    }
  }
  return *this;
}

RequestBuilder& RequestBuilder::SetOnce(std::optional<std::string>& part, std::string_view what,
                                        std::string_view value) {
  if (part) return Fail(Cat("the ", what, " is already set to ", Quote(Abbreviate(*part))));
  if (!IsPathSegment(value)) {
    return Fail(Cat("the ", what, " ", Quote(Abbreviate(value)),
                    R"( may not be "." or "..", or hold "/" or "%")"));
  }
  part = value;
  return *this;
}

RequestBuilder& RequestBuilder::Fail(std::string_view why) {
  error_.Update(absl::InvalidArgumentError(ToAbsl(why)));
  return *this;
}

absl::StatusOr<std::unique_ptr<http::Reply>> RequestBuilder::Run(const Context& ctx,
                                                                 std::string* body) const {
  const Client::State& state = *client_.state_;
  Client::State::Server& server = *state.server;
  if (server.transport == nullptr) return absl::InvalidArgumentError("the client has no transport");
  http::Request request = request_;
  KEELSON_ASSIGN_OR_RETURN(request.target, Target());
  const client_internal::Exchange exchange{
      *server.transport, state.options, version_, server.limiter,
      *state.metrics,    max_retries_,  body};
  const auto start = std::chrono::steady_clock::now();
  auto reply = exchange.Run(ctx.WithTimeout(state.options.timeout), request);
  // As in client-go, a watch or another stream has no duration.
  if (body != nullptr) {
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    state.metrics->ObserveDuration(request.method, took.count());
  }
  return reply;
}

}  // namespace keelson
