// SPDX-License-Identifier: Apache-2.0
//
// What flows in and out of a container: see ContainerRuntime's ReadLog, Exec and Attach.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/client/pod_streams.h"

namespace keelson::node {

struct LogQuery {
  // Of the lines so far, only that many at the end; and of those, only the ones from `since` on.
  std::optional<std::int64_t> tail_lines;
  absl::Time since = absl::InfinitePast();
  // Goes on until the container has exited.
  bool follow = false;
};

// Gets a log piece by piece, with the time of each. A piece is never more than one line, and ends
// in
// "\n" where that does. It may block. An error ends the reading, which returns it.
using LogSink = std::function<absl::Status(absl::Time time, std::string_view text)>;

// The caller's end of a process's standard streams. Each of the calls may be made on a thread of
// its own. They block until `ctx` ends, and fail once the caller has hung up.
class ProcessStreams {
 public:
  // What the caller has opened. What is written to the others is dropped.
  struct Opened {
    bool input = false;
    bool output = false;
    bool errors = false;
    bool terminal = false;
  };

  virtual ~ProcessStreams() = default;

  virtual Opened opened() const = 0;
  // Appends some of the standard input to `out`. False at its end, or if it is not open.
  virtual absl::StatusOr<bool> Read(const Context& ctx, std::string& out) = 0;
  virtual absl::Status Write(const Context& ctx, std::string_view bytes) = 0;
  virtual absl::Status WriteError(const Context& ctx, std::string_view bytes) = 0;
  // The terminal's next size. Nothing if there will be no more.
  virtual absl::StatusOr<std::optional<TerminalSize>> NextSize(const Context& ctx) = 0;
};

}  // namespace keelson::node
