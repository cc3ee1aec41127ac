// SPDX-License-Identifier: Apache-2.0
#include "http/guarded.h"

#include <exception>
#include <utility>

#include "base/strings.h"
#include "http/syntax.h"

namespace keelson::http {
namespace {

// Describes the exception that is being handled.
absl::Status Thrown(std::string_view by) {
  try {
    throw;
  } catch (const std::exception& error) {
    return absl::InternalError(Cat(by, " threw: ", error.what()));
  } catch (...) {
    return absl::InternalError(Cat(by, " threw"));
  }
}

template <typename Call>
absl::StatusOr<Response> CheckedResponse(const Call& call) {
  try {
    Response response = call();
    const bool upgrades =
        (response.status == 101 && response.websocket.has_value()) || IsTunnel(response);
    if (!upgrades && (response.status < 200 || response.status > 999)) {
      return absl::InternalError(Cat("the handler answered with status ", response.status));
    }
    CleanHeaders(response.headers);
    return response;
  } catch (...) {
    return Thrown("the handler");
  }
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
  try {
    stream.Start(std::move(wake));
    return absl::OkStatus();
  } catch (...) {
    return Thrown("the stream");
  }
}

absl::StatusOr<Stream::Next> GuardedRead(Stream& stream, const Context& ctx, std::string& out) {
  const std::size_t size = out.size();
  try {
    return stream.Read(ctx, out);
  } catch (...) {
    out.resize(size);
    return Thrown("the stream");
  }
}

absl::StatusOr<Tunnel::Intake> GuardedWrite(Tunnel& tunnel, std::string& in, bool last) {
  try {
    return tunnel.Write(in, last);
  } catch (...) {
    return Thrown("the tunnel");
  }
}

}  // namespace keelson::http
