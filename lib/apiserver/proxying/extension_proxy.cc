// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <atomic>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "apiserver/proxying/forwarder.h"
#include "apiserver/proxying/proxy_target.h"
#include "apiserver/replies/failure.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/apiserver/aggregation.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/escape.h"
#include "keelson/http/syntax.h"
#include "keelson/http/tunnel.h"

namespace keelson::apiserver {
namespace {

bool NamesCaller(const std::string& header, const RequestHeaderOptions& options) {
  const auto is = [&](const std::string& name) { return absl::EqualsIgnoreCase(header, name); };
  const auto starts = [&](const std::string& prefix) {
    return absl::StartsWithIgnoreCase(header, prefix);
  };
  return std::ranges::any_of(options.username_headers, is) ||
         std::ranges::any_of(options.uid_headers, is) ||
         std::ranges::any_of(options.group_headers, is) ||
         std::ranges::any_of(options.extra_header_prefixes, starts);
}

absl::Status AddCaller(const User& user, http::Headers& headers) {
  http::Headers added{{"X-Remote-User", user.name}};
  if (!user.uid.empty()) added.Add("X-Remote-Uid", user.uid);
  for (const std::string& group : user.groups) added.Add("X-Remote-Group", group);
  for (const auto& [key, values] : user.extra) {
    std::string name = "X-Remote-Extra-";
    http::AppendEscaped(name, key);
    for (const std::string& value : values) added.Add(name, value);
  }
  for (const auto& [name, value] : added) {
    // HTTP drops those, and what is left would name someone else.
    if (absl::StripAsciiWhitespace(value).size() != value.size()) {
      return BadRequestError(Cat(name, " cannot begin or end with white space"));
    }
    headers.Add(name, value);
  }
  return absl::OkStatus();
}

// A handler's stream may refer to it, so these keep it alive.
template <typename Base>
class StreamWithHandler : public Base {
 public:
  StreamWithHandler(std::shared_ptr<http::Handler> handler, std::unique_ptr<http::Stream> inner)
      : handler_(std::move(handler)), inner_(std::move(inner)) {}

  void Start(std::function<void()> wake) override { inner_->Start(std::move(wake)); }
  http::Stream::Next Read(const Context& ctx, std::string& out) override {
    return inner_->Read(ctx, out);
  }

 protected:
  const std::shared_ptr<http::Handler> handler_;
  const std::unique_ptr<http::Stream> inner_;
};

class TunnelWithHandler final : public StreamWithHandler<http::Tunnel> {
 public:
  using StreamWithHandler::StreamWithHandler;

  Intake Write(std::string& in, bool last) override {
    return dynamic_cast<http::Tunnel&>(*inner_).Write(in, last);
  }
};

// In plain text, as Kubernetes has them: its clients then word the error themselves.
http::Response ProxyFailure(const absl::Status& error) {
  const meta::v1::Status status = FailureStatus(error);
  http::Response response = TextResponse(status.code(), status.message() + "\n");
  if (status.code() == 429) response.headers.Add("Retry-After", "1");
  return response;
}

class ExtensionProxy final : public http::Handler {
 public:
  explicit ExtensionProxy(ExtensionProxyOptions options) : options_(std::move(options)) {}

  http::Response Handle(const Context& ctx, http::Request request) override {
    absl::StatusOr<http::Response> response = Pass(ctx, request);
    if (!response.ok()) return ProxyFailure(response.status());
    // A client would take its credentials there.
    if (response->status / 100 == 3 && response->headers.Has("Location")) {
      return TextResponse(502,
                          "the backend attempted to redirect this request, which is not permitted");
    }
    return *std::move(response);
  }

 private:
  absl::StatusOr<http::Response> Pass(const Context& ctx, http::Request& request) {
    KEELSON_ASSIGN_OR_RETURN(http::Request onward, Onward(request));
    const absl::StatusOr<webhook::Destination> found =
        Guarded([&] { return options_.resolve(ctx); });
    if (!found.ok()) return UnreachableError(found.status());
    if (found->handler != nullptr) return Call(ctx, found->handler, std::move(onward));

    absl::StatusOr<http::Relay::Backend> backend =
        ResolveLocation({.tls = true,
                         .host = found->address.host,
                         .port = found->address.port,
                         .allow_loopback = found->allow_loopback});
    if (IsBadRequest(backend.status())) return UnreachableError(backend.status());
    KEELSON_RETURN_IF_ERROR(backend.status());
    backend->tls = {.authorities = options_.authorities,
                    .insecure_skip_verify = options_.insecure_skip_verify,
                    .server_name = options_.name.host,
                    .credentials = options_.credentials};
    return forwarder_.Send(ctx, *backend, std::move(onward));
  }

  absl::StatusOr<http::Request> Onward(http::Request& request) const {
    const std::string& target = request.target;
    const std::size_t query = std::min(target.find('?'), target.size());
    http::Request onward =
        BackendRequest({.path = target.substr(0, query), .query = target.substr(query)}, request);
    http::Headers headers;
    for (const auto& [name, value] : onward.headers) {
      if (!NamesCaller(name, options_.request_header)) headers.Add(name, value);
    }
    headers.Set("Host", options_.name.ToString());
    if (request.caller != nullptr) KEELSON_RETURN_IF_ERROR(AddCaller(*request.caller, headers));
    onward.headers = std::move(headers);
    onward.caller = request.caller;
    return onward;
  }

  // The bound also ends a request whose handler leads back here.
  absl::StatusOr<http::Response> Call(const Context& ctx,
                                      const std::shared_ptr<http::Handler>& handler,
                                      http::Request request) {
    const absl::Cleanup leave = [this] { --calls_; };
    if (++calls_ > Forwarder::kMaxWaiting) {
      return TooManyRequestsError(
          Cat(Forwarder::kMaxWaiting, " proxied requests are waiting for their backend already"),
          1);
    }
    absl::StatusOr<http::Response> response = Guarded([&]() -> absl::StatusOr<http::Response> {
      return handler->Handle(ctx, std::move(request));
    });
    if (!response.ok()) return UnreachableError(response.status());
    std::unique_ptr<http::Stream>& stream = response->stream;
    if (http::IsTunnel(*response)) {
      stream = std::make_unique<TunnelWithHandler>(handler, std::move(stream));
    } else if (stream != nullptr) {
      stream = std::make_unique<StreamWithHandler<http::Stream>>(handler, std::move(stream));
    }
    return response;
  }

  const ExtensionProxyOptions options_;
  Forwarder forwarder_;
  std::atomic<std::size_t> calls_ = 0;
};

}  // namespace
}  // namespace keelson::apiserver

namespace keelson {

std::shared_ptr<http::Handler> MakeExtensionProxy(ExtensionProxyOptions options) {
  return std::make_shared<apiserver::ExtensionProxy>(std::move(options));
}

}  // namespace keelson
