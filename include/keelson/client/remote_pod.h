// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/client/client.h"
#include "keelson/client/pod_streams.h"
#include "keelson/meta/identifiers.h"

namespace keelson {

// In these options, `container` may be left empty if the pod has only one.
struct LogOptions {
  std::string container;
  // Of the container's run before its last restart.
  bool previous = false;
  // Start so many lines before the end.
  std::optional<std::int64_t> tail_lines;
  // Start this long ago, rounded up to seconds, or at this time; not both.
  std::optional<absl::Duration> since;
  std::optional<absl::Time> since_time;
  // Put the time, in RFC 3339, and a space before each line.
  bool timestamps = false;
  // End after so many bytes, perhaps within a line.
  std::optional<std::int64_t> limit_bytes;
};

struct ExecOptions {
  std::string container;
  // All of the standard input. Unless it is empty, the server must speak v5.channel.k8s.io, as
  // from Kubernetes 1.30: no older protocol can tell the command where it ends.
  std::string input;
};

struct SessionOptions {
  std::string container;
  // Opens the standard input, for ExecSession::Write.
  bool input = false;
  // Gives the process a terminal, which joins its standard error to its output.
  std::optional<TerminalSize> terminal;
};

struct ForwardOptions {
  // 0 picks a free one.
  std::uint16_t local_port = 0;
  // Any more are reset.
  std::size_t max_connections = 256;
  // The pod cannot be told that a local client has stopped sending. After that, the connection
  // ends once the pod has been silent for this long, in real time.
  absl::Duration linger = absl::Seconds(2);
};

// What kubectl's logs, exec, attach and port-forward do, for one pod.
//
// A request that is refused fails with the server's Status, as in Api<T>. Each call needs the right
// to `get` its subresource: pods/log, pods/exec, pods/attach or pods/portforward. Where a call
// returns a stream, `ctx` and ClientOptions::timeout bound only the opening.
//
// A copyable, thread-safe handle.
class RemotePod {
 public:
  // Does no I/O.
  RemotePod(Client client, ObjectKey pod);

  // The log so far. ResourceExhausted: it is longer than ClientOptions::max_response_bytes.
  absl::StatusOr<std::string> Logs(const Context& ctx, const LogOptions& options = {}) const;
  // The same, and then what the container goes on to write.
  absl::StatusOr<LogStream> FollowLogs(const Context& ctx, const LogOptions& options = {}) const;

  // Runs a program, with no shell, and blocks until it exits or `ctx` ends. An exit code other than
  // 0 is no error. Errors are those of ExecSession::Wait. A command is never started twice.
  absl::StatusOr<ExecResult> Exec(const Context& ctx, const std::vector<std::string>& command,
                                  const ExecOptions& options = {}) const;
  absl::StatusOr<ExecSession> StartExec(const Context& ctx, const std::vector<std::string>& command,
                                        const SessionOptions& options = {}) const;
  // Joins the container's own process. Its exit code is not reported, and reads as 0.
  absl::StatusOr<ExecSession> Attach(const Context& ctx, const SessionOptions& options = {}) const;

  // That nothing listens on the port shows only at the first Read.
  absl::StatusOr<PortStream> ConnectToPort(const Context& ctx, std::uint16_t port) const;
  // Does not contact the server until a local client connects. Any local user may.
  //
  // Unavailable: the local port is taken.
  absl::StatusOr<PortForwarder> ForwardPort(std::uint16_t port,
                                            const ForwardOptions& options = {}) const;

 private:
  Client client_;
  ObjectKey pod_;
};

}  // namespace keelson
