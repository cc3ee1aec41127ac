// SPDX-License-Identifier: Apache-2.0
//
// What the tests of a node's API have at its far end.
#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include "base/strings.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/duplex.h"
#include "keelson/node/simulated.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace keelson::test {

// A log has a line that tells its query, in two pieces, at the time 1.5 s; then a followed one with
// no tail and no start waits. The commands are:
//   exit CODE WORD...   writes the words to its output and "warned" to its error
//   cat                 copies its input, and each new size of its terminal; so does an attach
//   head                copies the first piece of its input
//   wait, flood, throw  waits without reading; writes for ever; throws
// Port 80 echoes until it gets "bye", or the end. Nothing listens on any other.
class ToyRuntime final : public node::SimulatedRuntime {
 public:
  using SimulatedRuntime::SimulatedRuntime;

  absl::Status ReadLog(const Context& ctx, const std::string& /*id*/, const node::LogQuery& query,
                       const node::LogSink& sink) override {
    const Call call(*this);
    const absl::Time time = absl::FromUnixMillis(1500);
    const bool has_start = query.since != absl::InfinitePast();
    KEELSON_RETURN_IF_ERROR(sink(time, Cat("tail=", query.tail_lines.value_or(-1))));
    KEELSON_RETURN_IF_ERROR(
        sink(time, Cat(" since=", has_start ? absl::ToUnixSeconds(query.since) : -1, "\n")));
    if (!query.follow || query.tail_lines || has_start) return absl::OkStatus();
    return ctx.Sleep(absl::InfiniteDuration());
  }

  absl::StatusOr<int> Exec(const Context& ctx, const std::string& /*id*/,
                           const std::vector<std::string>& command,
                           node::ProcessStreams& streams) override {
    const Call call(*this);
    const std::string& program = command.at(0);
    if (program == "cat" || program == "head") return Copy(ctx, streams, program == "head");
    if (program == "wait") return ctx.Sleep(absl::InfiniteDuration());
    if (program == "throw") throw std::runtime_error("oops");
    for (const std::string piece(1 << 10, 'x'); program == "flood"; carried += piece.size()) {
      KEELSON_RETURN_IF_ERROR(streams.Write(ctx, piece));
    }
    if (program != "exit") return absl::NotFoundError("executable file not found");
    for (std::size_t i = 2; i < command.size(); ++i) {
      KEELSON_RETURN_IF_ERROR(streams.Write(ctx, Cat("<", command[i], ">")));
    }
    KEELSON_RETURN_IF_ERROR(streams.WriteError(ctx, "warned"));
    return std::stoi(command.at(1));
  }

  absl::Status Attach(const Context& ctx, const std::string& id,
                      node::ProcessStreams& streams) override {
    return Exec(ctx, id, {"cat"}, streams).status();
  }

  absl::Status ForwardPort(const Context& ctx, const std::string& /*sandbox_id*/,
                           std::uint16_t port, http::Duplex& caller) override {
    const Call call(*this);
    if (port != 80) return absl::UnavailableError("connection refused");
    for (std::string piece;; piece.clear()) {
      KEELSON_ASSIGN_OR_RETURN(const bool more, caller.Read(ctx, piece));
      if (!more || piece == "bye") return absl::OkStatus();
      carried += piece.size();
      caller.Queue(piece);
      caller.Flush(ctx).IgnoreError();
    }
  }

  std::atomic<int> calls_open = 0;
  std::atomic<std::size_t> carried = 0;  // By `flood`, and to a port.

 private:
  struct Call {
    explicit Call(ToyRuntime& owner) : runtime(owner) { ++runtime.calls_open; }
    ~Call() { --runtime.calls_open; }
    ToyRuntime& runtime;
  };

  static absl::StatusOr<int> Copy(const Context& ctx, node::ProcessStreams& streams, bool once) {
    const std::jthread sizes([&](std::stop_token stop) {
      const Context own = ctx.WithStop(std::move(stop));
      while (const auto size = streams.NextSize(own).value_or(std::nullopt)) {
        streams.Write(own, Cat(size->columns, "x", size->rows, ";")).IgnoreError();
      }
    });
    for (std::string piece;; piece.clear()) {
      KEELSON_ASSIGN_OR_RETURN(const bool more, streams.Read(ctx, piece));
      KEELSON_RETURN_IF_ERROR(streams.Write(ctx, piece));
      if (!more || once) return 0;
    }
  }
};

// The pod default/db-0, whose container is "db", runs on node-0, which has a ToyRuntime.
struct ToyCluster : testing::Env {
  explicit ToyCluster(const std::function<void(ControlPlaneOptions&)>& customize = nullptr)
      : Env({.controllers = false,
             .nodes = 1,
             .manual_clock = true,
             .customize = [&](ControlPlaneOptions& plane) {
               plane.nodes.at(0).runtime = std::make_shared<ToyRuntime>(
                   node::SimulatedRuntimeOptions{.clock = plane.server.api.clock});
               if (customize) customize(plane);
             }}) {
    RunPod("db-0", "node-0");
  }

  core::v1::Pod RunPod(const std::string& name, const std::string& node_name) const {
    Create<core::v1::Pod>(Cat("{metadata: {name: ", name, "}, spec: {nodeName: ", node_name,
                              ", containers: [{name: db, image: i}]}}"));
    return Ok(Await<core::v1::Pod>({"default", name}, [](const core::v1::Pod& seen) {
      return seen.status().phase() == "Running";
    }));
  }

  ToyRuntime& toy() const { return static_cast<ToyRuntime&>(runtime("node-0")); }
};

}  // namespace keelson::test
