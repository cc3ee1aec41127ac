// SPDX-License-Identifier: Apache-2.0
#include "proxy/forwarder.h"

#include <algorithm>
#include <cerrno>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "proxy/flow.h"
#include "proxy/listeners.h"

namespace keelson::proxy {

std::string Portal::ToString() const {
  return Cat(address.ToString(), protocol == Protocol::kTcp ? "/TCP" : "/UDP");
}

Forwarder::Forwarder(const ProxierOptions& options)
    : session_timeout_(options.session_timeout),
      balancer_({.clock = options.clock}),
      connections_(options.max_connections),
      sessions_(options.max_sessions) {}

Forwarder::~Forwarder() {
  for (const auto& loop : loops_) loop->Stop();  // They post to one another.
}

absl::Status Forwarder::Start(const ProxierOptions& options) {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  const int count = options.threads > 0 ? options.threads : std::clamp(cores, 1, 4);
  for (int i = 0; i < count; ++i) {
    KEELSON_ASSIGN_OR_RETURN(auto loop, Loop::Start(options.clock));
    loops_.push_back(std::move(loop));
  }
  return absl::OkStatus();
}

absl::StatusOr<Job*> Forwarder::Open(const Portal& portal, const Destination& to,
                                     Descriptor listener) {
  absl::StatusOr<Job*> job;
  Loop& loop = NextLoop();
  loop.Call(std::packaged_task<void()>([&] {
    job = portal.protocol == Protocol::kTcp
              ? ServeTcp(loop, *this, to, std::move(listener))
              : ServeUdp(loop, *this, to, std::move(listener), session_timeout_);
    const std::lock_guard lock(mutex_);
    if (job.ok()) open_.insert(portal);
  }));
  return job;
}

void Forwarder::Close(const Portal& portal, Job& listener) {
  listener.loop().Call(std::packaged_task<void()>([&] { listener.Retire(); }));
  const std::lock_guard lock(mutex_);
  open_.erase(portal);
}

bool Forwarder::IsOwn(const Portal& portal) const {
  const std::lock_guard lock(mutex_);
  return open_.contains(portal);
}

bool Forwarder::Dial(Protocol protocol, Route& route, Watched& socket) {
  socket.Close();
  while (route.tried.size() < Route::kMaxPicks) {
    const absl::StatusOr<IpPort> backend = balancer_.Pick(*route.key, route.client, route.tried);
    if (!backend.ok()) break;
    route.tried.push_back(*backend);
    if (IsOwn({protocol, *backend})) continue;

    Descriptor opened = NewSocket(protocol, backend->ip);
    if (opened.valid()) {
      const SocketAddress address = ToSocketAddress(*backend);
      if (connect(opened.get(), address.data(), address.size) != 0 && errno != EINPROGRESS)
        continue;
      const auto events = protocol == Protocol::kTcp ? Flow::kEvents : std::uint32_t{EPOLLIN};
      if (socket.Open(std::move(opened), events).ok()) return true;
    } else if (errno == EAFNOSUPPORT) {
      continue;
    }
    CountOverload();
    return false;
  }
  ++unserved_;
  return false;
}

Quota::Share Forwarder::Admit(Protocol protocol) {
  Quota::Share share = (protocol == Protocol::kTcp ? connections_ : sessions_).Take();
  if (share == nullptr) CountOverload();
  return share;
}

ProxierStats Forwarder::stats() const {
  return {.connections = connections_.used(),
          .sessions = sessions_.used(),
          .overloaded = overloaded_,
          .unserved = unserved_};
}

}  // namespace keelson::proxy
