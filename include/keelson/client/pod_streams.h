// SPDX-License-Identifier: Apache-2.0
//
// What RemotePod's calls return. All are move-only, hold a bounded amount of what has not been
// read, and hang up when they are destroyed. They may outlive the RemotePod and its client.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/http/url.h"

namespace keelson {

// A container's log as it is written. For one thread at a time.
//
// Both calls block, and give nothing at the end, as when the container has stopped. An error ends
// the stream, and comes after all that can be given:
//   Unavailable: the connection broke.
//   Cancelled, DeadlineExceeded: `ctx` ended first.
class LogStream {
 public:
  struct State;
  explicit LogStream(std::unique_ptr<State> state);
  LogStream(LogStream&& other) noexcept;
  LogStream& operator=(LogStream&& other) noexcept;
  ~LogStream();

  // Without its "\n". The last line needs none, unless it was cut by an error: NextChunk has that.
  //
  // ResourceExhausted: a line is longer than ClientOptions::max_response_bytes.
  absl::StatusOr<std::optional<std::string>> NextLine(const Context& ctx);
  // Whatever has come; never empty.
  absl::StatusOr<std::optional<std::string>> NextChunk(const Context& ctx);

 private:
  std::unique_ptr<State> state_;
};

struct ExecResult {
  int exit_code = 0;
  std::string out;  // Standard output; with a terminal, standard error too.
  std::string err;
};

struct ExecOutput {
  std::string bytes;  // Never empty.
  bool is_err = false;
};

struct TerminalSize {
  std::uint16_t columns = 80;
  std::uint16_t rows = 24;
};

// A process in a container. One thread may call Read or Wait while others call the rest, and must
// if the process writes much as it reads. A Context that ends leaves the session usable. Hanging up
// need not end the process.
class ExecSession {
 public:
  struct State;
  explicit ExecSession(std::unique_ptr<State> state);
  ExecSession(ExecSession&& other) noexcept;
  ExecSession& operator=(ExecSession&& other) noexcept;
  ~ExecSession();

  // Blocks until the process has written something. Nothing once it has exited, with any code.
  //
  // The node's error: the command could not be run, as when there is no such program.
  // Unknown: the stream broke, or ended with no exit status. The process may still be running.
  // Internal: the server broke the protocol.
  absl::StatusOr<std::optional<ExecOutput>> Read(const Context& ctx);
  // Reads to the end, and gives the exit code with the output that Read has not given. Errors are
  // Read's, and ResourceExhausted beyond ClientOptions::max_response_bytes.
  absl::StatusOr<ExecResult> Wait(const Context& ctx);

  // These block while the process is behind. If `ctx` ends first, a part may have been sent.
  //
  // FailedPrecondition: the session has no open input, or for Resize no terminal.
  // Unavailable: the stream has ended, and Read tells how.
  absl::Status Write(const Context& ctx, std::string_view bytes);
  // Unimplemented: the server speaks only v4.channel.k8s.io, as before Kubernetes 1.30.
  absl::Status CloseInput(const Context& ctx);
  absl::Status Resize(const Context& ctx, TerminalSize size);

 private:
  std::unique_ptr<State> state_;
};

// A TCP connection to a pod's port. One thread may read while another writes. A Context that ends
// leaves it usable. The protocol has no way to close one direction alone.
class PortStream {
 public:
  struct State;
  explicit PortStream(std::unique_ptr<State> state);
  PortStream(PortStream&& other) noexcept;
  PortStream& operator=(PortStream&& other) noexcept;
  ~PortStream();

  // Blocks until some bytes have come, and appends them to `out`. False when the pod has closed.
  //
  // Unavailable: the stream broke, or the node reports an error, as when nothing listens there.
  // Internal: the server broke the protocol.
  absl::StatusOr<bool> Read(const Context& ctx, std::string& out);
  // As ExecSession::Write.
  absl::Status Write(const Context& ctx, std::string_view bytes);

 private:
  std::unique_ptr<State> state_;
};

// Listens on 127.0.0.1, and gives each connection a PortStream and two threads. One that fails is
// reset, and the cause is logged. Thread-safe. Destruction resets the others, and waits.
class PortForwarder {
 public:
  class State;
  explicit PortForwarder(std::unique_ptr<State> state);
  PortForwarder(PortForwarder&& other) noexcept;
  PortForwarder& operator=(PortForwarder&& other) noexcept;
  ~PortForwarder();

  const http::HostPort& address() const;
  // Why a connection last failed. OK if none has.
  absl::Status last_error() const;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace keelson
