// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/listener.h"

#include <stdexcept>
#include <utility>

#include "base/strings.h"
#include "http/server/acceptor.h"
#include "http/server/service.h"
#include "http/streams/socket.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

absl::Status CheckLimits(const ListenerLimits& limits) {
  const std::pair<std::string_view, bool> checks[] = {
      {"max_body_bytes", limits.max_body_bytes > 0},
      {"max_header_bytes", limits.max_header_bytes > 0},
      {"max_target_bytes", limits.max_target_bytes > 0},
      {"max_buffered_bytes", limits.max_buffered_bytes > 0},
      {"max_websocket_frame_bytes", limits.max_websocket_frame_bytes > 0},
      {"max_connections", limits.max_connections > 0},
      {"max_requests_in_flight", limits.max_requests_in_flight > 0},
      {"max_streams", limits.max_streams > 0},
      {"max_resets", limits.max_resets > 0},
      {"ping_interval", limits.ping_interval > absl::ZeroDuration()},
      {"read_timeout", limits.read_timeout > absl::ZeroDuration()},
      {"write_timeout", limits.write_timeout > absl::ZeroDuration()},
      {"idle_timeout", limits.idle_timeout > absl::ZeroDuration()}};
  for (const auto& [name, positive] : checks) {
    if (!positive) return absl::InvalidArgumentError(Cat(name, " must be above zero"));
  }
  return absl::OkStatus();
}

absl::Status CannotListen(std::string_view address, std::string_view why) {
  return absl::UnavailableError(Cat("cannot listen on ", address, ": ", why));
}

}  // namespace

class Listener::Impl : public Service {
 public:
  using Service::Service;

  HostPort address;
};

absl::StatusOr<Listener> Listener::Create(std::shared_ptr<Handler> handler,
                                          const ListenerOptions& options) {
  if (handler == nullptr) return absl::InvalidArgumentError("a listener needs a handler");
  KEELSON_RETURN_IF_ERROR(CheckLimits(options.limits));
  KEELSON_ASSIGN_OR_RETURN(const HostPort where, HostPort::Parse(options.address));
  KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<ServerTls> tls, ServerTls::Create(options));
  absl::StatusOr<ListeningSocket> bound = ListenOn(where);
  if (!bound.ok()) return CannotListen(options.address, ToStd(bound.status().message()));

  absl::StatusOr<std::unique_ptr<Reactor>> reactor = Reactor::Create();
  if (!reactor.ok()) return CannotListen(options.address, ToStd(reactor.status().message()));
  std::unique_ptr<Impl> impl;
  try {
    impl = std::make_unique<Impl>(std::move(handler), options, std::move(tls), *std::move(reactor));
  } catch (const std::runtime_error& error) {
    return CannotListen(options.address, error.what());
  }
  impl->address = std::move(bound->address);
  KEELSON_RETURN_IF_ERROR(StartAccepting(*impl, std::move(bound->socket)));
  return Listener(std::move(impl));
}

Listener::Listener(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Listener::Listener(Listener&&) noexcept = default;
Listener& Listener::operator=(Listener&&) noexcept = default;
Listener::~Listener() = default;

const HostPort& Listener::address() const { return impl_->address; }

std::string Listener::url() const {
  HostPort where = address();
  if (where.host == "0.0.0.0" || where.host == "::") where.host = "127.0.0.1";
  return Cat(impl_->tls() != nullptr ? "https://" : "http://", where.ToString());
}

void Listener::Stop() { impl_->Stop(); }

void Listener::Drain(const Context& ctx) { impl_->Drain(ctx); }

}  // namespace keelson::http
