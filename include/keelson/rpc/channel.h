// SPDX-License-Identifier: Apache-2.0
//
// gRPC calls with no generated stubs and no gRPC header: a method is its path, such as
// "/etcdserverpb.KV/Range". The etcd store and the CRI runtime are built on this.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "google/protobuf/message_lite.h"
#include "keelson/base/context.h"

namespace keelson::rpc {

using WireMessage = google::protobuf::MessageLite;

// The replies to one request. For one thread at a time; destroying it cancels the call.
class ReplyStream {
 public:
  virtual ~ReplyStream() = default;

  // Blocks for the next reply. Fails once the stream has ended, for whatever reason.
  virtual absl::Status Next(WireMessage& reply) = 0;
};

// A call whose reply nobody waits for. For one thread at a time; destroying it cancels the call.
class PendingCall {
 public:
  virtual ~PendingCall() = default;

  // Does not block.
  virtual bool Ended() = 0;
};

// Both must be literals.
struct Header {
  const char* name = "";
  const char* value = "";
};

// In PEM. Without `ca`, the system's authorities are trusted.
struct ChannelTls {
  std::string ca;
  std::string certificate;
  std::string key;
};

struct ChannelOptions {
  std::string target;  // dns:///HOST:PORT or unix:PATH.
  std::optional<ChannelTls> tls;
  Header header;  // Sent with each call, if it has a name.
  // How often a silent server is pinged during a call, and how long it has to answer.
  absl::Duration ping_period = absl::InfiniteDuration();
};

// A connection to one server, which is made and remade as needed. Errors are gRPC's own.
// Thread-safe.
class Channel {
 public:
  enum class State { kReady, kConnecting, kFailed };

  explicit Channel(const ChannelOptions& options);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Starts to connect if there is no connection. Does not block.
  State Connect();

  // `method` must be a literal.
  absl::Status Call(const Context& ctx, const char* method, const WireMessage& request,
                    WireMessage& reply);
  // The stream ends when `ctx` does, and must not outlive the channel.
  std::unique_ptr<ReplyStream> Open(const Context& ctx, const char* method,
                                    const WireMessage& request);
  // Returns once the request has left. The call outlasts `ctx`, but must not outlive the channel.
  absl::StatusOr<std::unique_ptr<PendingCall>> Send(const Context& ctx, const char* method,
                                                    const WireMessage& request);

  // Sleeps, lending the thread to gRPC, whose connections advance only while some thread does.
  static void Poll(absl::Duration duration);

 private:
  struct Core;

  const Header header_;
  const std::unique_ptr<Core> core_;
};

}  // namespace keelson::rpc
