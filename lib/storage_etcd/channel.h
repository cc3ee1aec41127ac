// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "google/protobuf/message_lite.h"
#include "keelson/base/context.h"
#include "keelson/storage_etcd/etcd.h"

struct grpc_channel;

namespace keelson::etcd {

using WireMessage = google::protobuf::MessageLite;

// The replies to one request. For one thread at a time; destroying it cancels the call.
class ReplyStream {
 public:
  virtual ~ReplyStream() = default;

  // Blocks for the next reply. Fails once the stream has ended, for whatever reason.
  virtual absl::Status Next(WireMessage& reply) = 0;
};

// A gRPC connection to one member, which is made and remade as needed. Errors are gRPC's own. A
// member without a leader refuses each call, and ends each stream. Thread-safe.
class Channel {
 public:
  enum class State { kReady, kConnecting, kFailed };

  // `address` is HOST:PORT. Without `tls`, the connection is plain.
  Channel(const std::string& address, const EtcdTlsOptions* tls);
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

  // Sleeps, lending the thread to gRPC, whose connections advance only while some thread does.
  static void Poll(absl::Duration duration);

 private:
  grpc_channel* channel_;
};

}  // namespace keelson::etcd
