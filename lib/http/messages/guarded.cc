// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/guarded.h"

#include <utility>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

// For Guarded.
struct ThrownBy {
  std::string_view who;

  absl::Status operator()(const std::string& description) const {
    return absl::InternalError(Cat(who, " threw an ", description));
  }
};

template <typename Call>
absl::StatusOr<Response> CheckedResponse(const Call& call) {
  return Guarded(ThrownBy{"the handler"}, [&]() -> absl::StatusOr<Response> {
    Response response = call();
    const bool upgrades =
        (response.status == 101 && response.websocket.has_value()) || IsTunnel(response);
    if (!upgrades && (response.status < 200 || response.status > 999)) {
      return absl::InternalError(Cat("the handler answered with status ", response.status));
    }
    CleanHeaders(response.headers);
    return response;
  });
}

}  // namespace

absl::StatusOr<Response> GuardedHandle(Handler& handler, const Context& ctx, Request request) {
  return CheckedResponse([&] { return handler.Handle(ctx, std::move(request)); });
}

Response GuardedRefuse(Handler& handler, const Request& request, int status, std::string_view why) {
  auto response = CheckedResponse([&] { return handler.Refuse(request, status, why); });
  return response.ok() ? *std::move(response) : handler.Handler::Refuse(request, status, why);
}

absl::Status GuardedStart(Stream& stream, std::function<void()> wake) {
  return Guarded(ThrownBy{"the stream"}, [&] { stream.Start(std::move(wake)); });
}

absl::StatusOr<Stream::Next> GuardedRead(Stream& stream, const Context& ctx, std::string& out) {
  const std::size_t size = out.size();
  auto next = Guarded(ThrownBy{"the stream"},
                      [&]() -> absl::StatusOr<Stream::Next> { return stream.Read(ctx, out); });
  if (!next.ok()) out.resize(size);
  return next;
}

absl::StatusOr<Tunnel::Intake> GuardedWrite(Tunnel& tunnel, std::string& in, bool last) {
  return Guarded(ThrownBy{"the tunnel"},
                 [&]() -> absl::StatusOr<Tunnel::Intake> { return tunnel.Write(in, last); });
}

}  // namespace keelson::http
