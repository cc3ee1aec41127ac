// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "http/server/request_reader.h"
#include "http/server/response_writer.h"
#include "http/server/service.h"
#include "http/server/stream_reader.h"
#include "http/server/tunnel_pump.h"
#include "http/streams/channel.h"
#include "http/tls/client_identity.h"

namespace keelson::http {

// Serves one client over HTTP/1, or hands it on if its handshake chooses HTTP/2.
//
// A run goes through its phases as far as it can without waiting: the same
// worker reads a request, calls the handler and sends the response. Output is flushed before each
// step, so no phase makes more of it for a client that takes none.
class ServerConnection final : public Task {
 public:
  // What a connection found when it came.
  enum class Room {
    kPlenty,
    kCrowded,        // It gets one request, with Request::crowded.
    kNoDescriptors,  // With these two, its first request is refused.
    kNoConnections,
  };

  ServerConnection(Service& service, Descriptor socket, std::string peer, Room room);

  void Run() noexcept override;

 private:
  class Departure;
  enum class Phase { kOpen, kHandshake, kRequest, kStream, kTunnel, kHangUp, kDrain, kClosed };
  // Whether to take another step in this run.
  enum Then { kGoOn, kPause };

  Then Step();
  Then Flush();
  Then Open();
  Then Handshake();
  Then HandOver();

  Then ReadRequest();
  Then AwaitRequest();
  Request TakeRequest();
  Then Answer();
  Then Refuse(const Refusal& refusal);
  Then Respond(Response response);
  Then FinishResponse();

  Then ServeStream();
  Then ListenDuringStream();
  Then ReadStream();
  Then EndStream(websocket::CloseCode code);
  Then BreakStream();
  Then ServeTunnel();

  Then HangUp();
  Then Drain();
  Then Close();

  Channel::Result Receive();
  void Enter(Phase phase, absl::Duration timeout, absl::Duration when_draining = {});
  bool Overdue() const;
  bool WaitedInVain();
  Then AwaitInput();
  Then Yield();

  Service& service_;  // Gone, perhaps, once the connection is closed.
  const std::shared_ptr<WorkerPool> pool_;
  const std::string peer_;
  const Room room_;
  std::unique_ptr<Channel> channel_;
  ClientIdentity identity_;
  std::unique_ptr<Reactor::Watch> watch_;
  const std::shared_ptr<Departure> departure_;
  const Context ctx_;  // Ends when the client leaves.

  Phase phase_ = Phase::kOpen;
  Context::TimePoint deadline_;           // Of what the phase waits for.
  Context::TimePoint draining_deadline_;  // Takes its place in a drain, until a request begins.
  std::optional<Context::TimePoint> write_deadline_;  // While the client takes no output.
  // Not where room is short and the one request was read whole.
  bool lingers_ = true;
  bool called_user_code_ = false;  // In this run.

  std::string in_;
  std::optional<RequestReader> reader_;
  ResponseWriter writer_;

  std::optional<StreamReader> stream_;
  std::unique_ptr<TunnelPump> pump_;
};

}  // namespace keelson::http
