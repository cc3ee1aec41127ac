// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "base/system/reactor.h"
#include "http/streams/channel.h"
#include "keelson/http/tunnel.h"

namespace keelson::http {

// Moves bytes both ways between a client and a Tunnel. Each direction holds one piece at most.
class TunnelPump {
 public:
  enum class State {
    kMoving,   // Take another turn.
    kWaiting,  // The watch or the tunnel's wake will say when to.
    kDone,
    kBroken,
  };

  // The references must outlive it. `early` came from the client along with its request.
  TunnelPump(Tunnel& tunnel, Channel& client, Reactor::Watch& watch, std::string early,
             absl::Duration write_timeout);

  // An error is what the tunnel threw.
  absl::StatusOr<State> Turn(const Context& ctx);

 private:
  absl::StatusOr<State> MoveInward();
  absl::StatusOr<State> MoveOutward(const Context& ctx);
  State Send();
  State WatchUnreadClient();

  Tunnel& tunnel_;
  Channel& client_;
  Reactor::Watch& watch_;
  const absl::Duration write_timeout_;

  std::string in_;
  Tunnel::Intake intake_ = Tunnel::Intake::kReady;
  bool client_ended_ = false;
  bool inward_done_ = false;

  Stream::Next::Step step_ = Stream::Next::kMore;
  std::optional<Context> write_wait_;  // While the client takes no output.
  bool outward_done_ = false;
};

}  // namespace keelson::http
