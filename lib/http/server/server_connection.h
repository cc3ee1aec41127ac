// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "http/server/request_reader.h"
#include "http/server/response_writer.h"
#include "http/server/service.h"
#include "http/server/tunnel_pump.h"
#include "http/streams/channel.h"

namespace keelson::http {

// Serves one client. A run goes through its phases as far as it can without waiting: the same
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
  enum class Phase { kOpen, kHandshake, kRequest, kStream, kTunnel, kHangUp, kDrain, kClosed };
  // Whether to take another step in this run.
  enum Then { kGoOn, kPause };

  Then Step();
  Then Flush();
  Then Open();
  Then Handshake();

  Then ReadRequest();
  Then AwaitRequest();
  Request TakeRequest();
  Then Answer();
  Response CallHandler(Request request);
  Response MakeRefusal(Request request, const Refusal& refusal);
  Then Refuse(const Refusal& refusal);
  Then Respond(Response response);
  Then FinishResponse();

  Then ServeStream();
  Then ListenDuringStream();
  Then ReadStream();
  Then EndStream(websocket::CloseCode code);
  Then BreakStream(const absl::Status& cause);
  Then ServeTunnel();

  Then HangUp();
  Then Drain();
  Then Close();

  Channel::Result Receive();
  void Enter(Phase phase, absl::Duration timeout);
  bool Overdue() const;
  Then AwaitInput();
  Then Yield();
  void Log(LogLevel level, std::string_view message, const absl::Status& cause) const;

  Service& service_;  // Gone, perhaps, once the connection is closed.
  const std::shared_ptr<WorkerPool> pool_;
  const std::string peer_;
  const Room room_;
  std::optional<Channel> channel_;
  std::optional<PeerCertificate> peer_certificate_;  // Fixed by the handshake.
  std::unique_ptr<Reactor::Watch> watch_;

  Phase phase_ = Phase::kOpen;
  Context::TimePoint deadline_;                       // Of what the phase waits for.
  std::optional<Context::TimePoint> write_deadline_;  // While the client takes no output.
  // Not where room is short and the one request was read whole.
  bool lingers_ = true;
  bool called_user_code_ = false;  // In this run.

  std::string in_;
  std::optional<RequestReader> reader_;
  ResponseWriter writer_;

  std::unique_ptr<Stream> stream_;
  bool stream_waits_ = false;
  std::atomic<bool> woken_ = false;
  std::unique_ptr<TunnelPump> pump_;
};

}  // namespace keelson::http
