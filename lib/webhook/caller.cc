// SPDX-License-Identifier: Apache-2.0
#include "keelson/webhook/caller.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/base_url.h"
#include "keelson/http/escape.h"
#include "webhook/connections.h"

namespace keelson::webhook {
namespace {

thread_local int nesting_depth = 0;

// A target as a request names it.
struct Place {
  http::HostPort address;
  std::string authority;
  std::string path;
};

// With no empty, "." or ".." segment, as kube-apiserver calls it. envtest writes "//PATH", which a
// Go server would answer with a redirect.
std::string CleanPath(const std::string& path) {
  std::vector<absl::string_view> kept;
  for (const absl::string_view segment : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (segment == "..") {
      if (!kept.empty()) kept.pop_back();
    } else if (segment != ".") {
      kept.push_back(segment);
    }
  }
  return Cat("/", absl::StrJoin(kept, "/"));
}

absl::StatusOr<Place> PlaceOf(const Target& target) {
  Place place;
  if (target.service) {
    const ObjectKey& key = target.service->service;
    place.address.host = Cat(key.name, ".", key.namespace_, ".svc");
    place.authority = Cat(place.address.host, ":", target.service->port);
    http::AppendEscaped(place.path, CleanPath(target.path), "/");
    return place;
  }
  KEELSON_ASSIGN_OR_RETURN(const http::BaseUrl url, http::BaseUrl::Parse(target.url, "the url"));
  if (!url.tls || url.user_info) {
    return absl::InvalidArgumentError("the url must start with https:// and name no user");
  }
  return Place{url.address, url.authority, CleanPath(url.prefix)};
}

absl::Status CheckRoomToWait(int own, int together) {
  if (own > Caller::kMaxWaitingCalls) {
    return absl::ResourceExhaustedError(
        Cat("the limit of ", Caller::kMaxWaitingCalls,
            " calls are waiting for it: it is too slow, or its own requests lead back to it"));
  }
  if (own <= Caller::kAssuredCalls || together <= Caller::kMaxWaitingCallsTogether) {
    return absl::OkStatus();
  }
  return absl::ResourceExhaustedError(Cat("the limit of ", Caller::kMaxWaitingCallsTogether,
                                          " calls are waiting for this webhook and others"));
}

// Tells the webhook how long it has, in whole seconds.
std::string TimeoutQuery(const Context& ctx) {
  if (ctx.deadline() == Context::TimePoint::max()) return "";
  const auto left = std::chrono::ceil<std::chrono::seconds>(ctx.deadline() - Context::Now());
  return Cat("?timeout=", std::max<std::int64_t>(left.count(), 1), "s");
}

// Begins with Go's words for the statuses that a missing or broken handler gives.
std::string DescribeHttpError(int status, const std::string& body) {
  const std::string shown = Quote(Abbreviate(ToStd(absl::StripAsciiWhitespace(body)), 256));
  const std::string answer = Cat("it answered with HTTP status ", status);
  if (status == 500 || status == 502) {
    return Cat("an error on the server (", shown,
               ") has prevented the request from succeeding: ", answer);
  }
  return Cat(status == 404 ? "the server could not find the requested resource: " : "",
             status == 503 ? "the server is currently unable to handle the request: " : "", answer,
             ": ", shown);
}

absl::StatusOr<Value> ReadReply(const Context& ctx, http::Reply& reply, std::size_t max_bytes) {
  const absl::StatusOr<std::string> body = reply.ReadAll(ctx, max_bytes);
  if (reply.status() < 200 || reply.status() > 206) {
    return absl::UnavailableError(DescribeHttpError(reply.status(), body.value_or("")));
  }
  if (absl::IsResourceExhausted(body.status())) {
    return absl::ResourceExhaustedError(
        Cat("its reply is longer than the limit of ", max_bytes, " bytes"));
  }
  KEELSON_RETURN_IF_ERROR(body.status());
  absl::StatusOr<Value> json = ParseJson(*body);
  if (json.ok()) return json;
  return absl::UnavailableError(Cat("its reply is not JSON: ", json.status().message()));
}

// Puts first the words that Go has for the usual reasons why a request got no response.
std::string WithUsualPhrase(absl::string_view cause, const http::HostPort& address) {
  static constexpr std::pair<const char*, const char*> kCertificateFaults[] = {
      {"self-signed certificate", "x509: certificate signed by unknown authority: "},
      {"unable to get local issuer", "x509: certificate signed by unknown authority: "},
      {"certificate has expired", "x509: certificate has expired or is not yet valid: "},
      {"certificate is not yet valid", "x509: certificate has expired or is not yet valid: "},
      {"certificate verify failed", "x509: "}};
  const auto says = [&](const char* text) { return absl::StrContains(cause, text); };
  if (says("Connection refused")) {
    return Cat("dial tcp ", address.ToString(), ": connect: connection refused");
  }
  for (const auto& [ours, theirs] : kCertificateFaults) {
    if (says(ours)) return Cat("tls: failed to verify certificate: ", theirs, cause);
  }
  if (says("wrong version number")) {
    return Cat("tls: first record does not look like a TLS handshake: ", cause);
  }
  return Cat(says("the peer closed the connection") ? "EOF: " : "", cause);
}

}  // namespace

class Caller::State {
 public:
  State(Target target, std::shared_ptr<ServiceResolver> resolver)
      : service_(target.service),
        place_(PlaceOf(target)),
        resolver_(std::move(resolver)),
        connections_({.authorities = std::move(target.authorities),
                      .server_name = place_.ok() ? place_->address.host : ""}) {}

  absl::StatusOr<Value> Post(const Context& ctx, const std::string& query, std::string review,
                             std::size_t max_reply_bytes) {
    KEELSON_RETURN_IF_ERROR(place_.status());
    const int own = ++waiting_;
    const int together = resolver_ != nullptr ? ++resolver_->waiting_calls_ : own;
    const absl::Cleanup leave = [this] {
      --waiting_;
      if (resolver_ != nullptr) --resolver_->waiting_calls_;
    };
    KEELSON_RETURN_IF_ERROR(CheckRoomToWait(own, together));
    if (Nesting::Depth() >= kMaxNesting) {
      return absl::ResourceExhaustedError(Cat("webhook calls are nested to the limit of ",
                                              kMaxNesting,
                                              ": a webhook's own requests lead back to it"));
    }
    KEELSON_ASSIGN_OR_RETURN(const Destination destination, Guarded([&] { return Find(ctx); }));
    KEELSON_ASSIGN_OR_RETURN(const auto transport, connections_.To(destination));
    const Nesting within(Nesting::Depth() + 1);
    const auto reply = transport->Send(ctx, RequestWith(query, std::move(review)));
    if (reply.ok()) return ReadReply(ctx, **reply, max_reply_bytes);
    return absl::Status(
        reply.status().code(),
        Unanswered(query, WithUsualPhrase(reply.status().message(), destination.address)));
  }

  // Names the request as Go's client does.
  std::string Unanswered(const std::string& query, const std::string& why) const {
    if (!place_.ok()) return why;
    return Cat("Post ", Quote(Cat("https://", place_->authority, place_->path, query)), ": ", why);
  }

 private:
  absl::StatusOr<Destination> Find(const Context& ctx) const {
    if (resolver_ != nullptr) {
      return service_ ? resolver_->Resolve(ctx, *service_)
                      : resolver_->ResolveUrl(ctx, place_->address);
    }
    if (!service_) return Destination{.address = place_->address};
    return absl::UnavailableError(Cat("the server has no ServiceResolver to find the service ",
                                      Quote(service_->service.ToString())));
  }

  http::Request RequestWith(const std::string& query, std::string review) const {
    return {.method = "POST",
            .target = place_->path + query,
            .headers = {{"Host", place_->authority},
                        {"Accept", "application/json, */*"},
                        {"Content-Type", "application/json"},
                        {"User-Agent", "keelson-apiserver"}},
            .body = std::move(review)};
  }

  const std::optional<ServiceReference> service_;
  const absl::StatusOr<Place> place_;
  const std::shared_ptr<ServiceResolver> resolver_;
  Connections connections_;
  std::atomic<int> waiting_ = 0;
};

Caller::Caller(Target target, std::shared_ptr<ServiceResolver> resolver)
    : state_(std::make_shared<State>(std::move(target), std::move(resolver))) {}

absl::StatusOr<Value> Caller::Post(const Context& ctx, std::string review,
                                   const CallLimits& limits) const {
  const Context limited = ctx.WithTimeout(limits.timeout);
  const std::string query = TimeoutQuery(limited);
  absl::StatusOr<Value> reply =
      state_->Post(limited, query, std::move(review), limits.max_reply_bytes);
  if (reply.ok()) return reply;
  KEELSON_RETURN_IF_ERROR(ctx.status());
  if (limited.done()) {
    return absl::DeadlineExceededError(state_->Unanswered(
        query,
        Cat("context deadline exceeded: no answer within ", absl::FormatDuration(limits.timeout))));
  }
  const absl::Status& cause = reply.status();
  return absl::IsResourceExhausted(cause) ? absl::ResourceExhaustedError(cause.message())
                                          : absl::UnavailableError(cause.message());
}

int Nesting::Depth() { return nesting_depth; }

Nesting::Nesting(int depth) : before_(std::exchange(nesting_depth, depth)) {}

Nesting::~Nesting() { nesting_depth = before_; }

}  // namespace keelson::webhook
