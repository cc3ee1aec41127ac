// SPDX-License-Identifier: Apache-2.0
#include "http/server/dispatch.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/strings.h"
#include "http/streams/channel.h"
#include "keelson/http/guarded.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

Response CallHandler(const Service& service, const Context& ctx, Request request,
                     Upgrades upgrades) {
  Request line{
      .method = request.method, .target = request.target, .peer_address = request.peer_address};
  auto response = GuardedHandle(service.handler(), ctx, std::move(request));
  Refusal refusal{400};
  if (!response.ok()) {
    service.Log(LogLevel::kError, "a request failed", line.peer_address, response.status());
    refusal = {500, "the request failed inside the server"};
  } else if (response->websocket.has_value() && !upgrades.websocket) {
    refusal.why = "the request is not a WebSocket 13 handshake";
  } else if (IsTunnel(*response) && !upgrades.tunnel) {
    refusal.why = "the request is not an HTTP/1.1 upgrade";
  } else {
    return *std::move(response);
  }
  return DispatchRefusal(service, std::move(line), refusal);
}

}  // namespace

Response Dispatch(Service& service, Task& task, const Context& ctx, Request request,
                  Upgrades upgrades) {
  std::atomic<std::size_t>& in_flight = service.requests_in_flight();
  const std::size_t limit = service.limits().max_requests_in_flight;
  for (std::size_t count = in_flight; count < limit;) {
    if (!in_flight.compare_exchange_weak(count, count + 1)) continue;
    const absl::Cleanup leave = [&in_flight] { --in_flight; };
    request.spare_slots = limit - count - 1;
    // A write waits for its commit, which the writes queued behind it should get to share.
    if (request.method != "GET") service.pool()->ExpectSlow(task);
    return CallHandler(service, ctx, std::move(request), upgrades);
  }
  return DispatchRefusal(
      service, std::move(request),
      {429, Cat("the server has reached its limit of ", limit, " requests in flight")});
}

Response DispatchRefusal(const Service& service, Request request, const Refusal& refusal) {
  Release(request.body);
  Response response = GuardedRefuse(service.handler(), request, refusal.status, refusal.why);
  if (refusal.status == 429 && !response.headers.Has("Retry-After")) {
    response.headers.Add("Retry-After", "1");
  }
  return response;
}

}  // namespace keelson::http
