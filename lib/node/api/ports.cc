// SPDX-License-Identifier: Apache-2.0
#include "node/api/ports.h"

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"
#include "keelson/meta/errors.h"

namespace keelson::node {
namespace {

// A port has two channels, and a channel's number is one byte, or in base64 one character.
constexpr std::size_t kMaxRequestedPorts = 127;
constexpr std::size_t kMaxBase64Ports = 40;
// A WebSocket cannot close one direction, so a caller may hang up just after it has sent.
constexpr absl::Duration kPortLinger = absl::Seconds(1);

absl::StatusOr<std::uint16_t> ParsePodPort(std::string_view text) {
  int port = 0;
  if (!absl::SimpleAtoi(ToAbsl(text), &port) || port < 1 || port > UINT16_MAX) {
    return BadRequestError(Cat("the port ", Quote(text), " is not a number from 1 to 65535"));
  }
  return static_cast<std::uint16_t>(port);
}

struct LanePair {
  std::unique_ptr<http::Lane> errors;
  std::unique_ptr<http::Lane> data;
};

// One caller's connections to a sandbox, each on a thread. Destruction ends them.
class PortConnections {
 public:
  PortConnections(Context ctx, ContainerRuntime& runtime, const std::string& sandbox_id)
      : ctx_(std::move(ctx)), runtime_(runtime), sandbox_id_(sandbox_id) {}

  ~PortConnections() {
    stop_.request_stop();
    AwaitAll();
  }

  // Throws if there is no thread to be had.
  void Start(const absl::StatusOr<std::uint16_t>& port, LanePair lanes) {
    std::list<Connection> joined;  // Once the lock is free.
    std::list<Connection> fresh;
    const auto own = fresh.insert(fresh.end(), {std::move(lanes)});
    const std::lock_guard lock(mutex_);
    joined.swap(ended_);
    own->thread = Thread(ctx_, [this, own, port](const Context& ctx) {
      Forward(ctx, port, std::move(own->lanes));
      const std::lock_guard guard(mutex_);
      ended_.splice(ended_.end(), open_, own);
      changed_.notify_all();
    });
    open_.splice(open_.end(), fresh);
  }

  void AwaitAll() {
    std::unique_lock lock(mutex_);
    Context().Wait(lock, changed_, [this] { return open_.empty(); }).IgnoreError();
  }

 private:
  struct Connection {
    LanePair lanes;
    Thread thread;
  };

  void Forward(const Context& outer, const absl::StatusOr<std::uint16_t>& port, LanePair lanes) {
    if (!port.ok()) return lanes.errors->Queue(ToStd(port.status().message()));
    const Context ctx = outer.WithStop(stop_.get_token()).WithStop(lanes.data->reset());
    const absl::Status ended =
        Guarded([&] { return runtime_.ForwardPort(ctx, sandbox_id_, *port, *lanes.data); });
    // kubectl gives up all of its connections at an error, so one that it has reset gets none.
    if (ended.ok() || !lanes.data->Flush(ctx).ok()) return;
    lanes.errors->Queue(
        Cat("error forwarding port ", *port, " to pod ", sandbox_id_, ": ", ended.message()));
  }

  const Context ctx_;
  ContainerRuntime& runtime_;
  const std::string& sandbox_id_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Connection> open_;
  std::list<Connection> ended_;
};

// Each channel starts with its port's number.
absl::Status ConnectChannels(const Context& ctx, http::Multiplexer& lanes,
                             const std::vector<std::uint16_t>& ports,
                             PortConnections& connections) {
  std::vector<LanePair> pairs(ports.size());
  for (std::size_t i = 0; i < ports.size(); ++i) {
    for (std::unique_ptr<http::Lane>* const lane : {&pairs[i].data, &pairs[i].errors}) {
      KEELSON_ASSIGN_OR_RETURN(*lane, lanes.Accept(ctx));
      (*lane)->Queue(std::string{static_cast<char>(ports[i]), static_cast<char>(ports[i] >> 8)});
    }
  }
  for (std::size_t i = 0; i < ports.size(); ++i) connections.Start(ports[i], std::move(pairs[i]));
  return absl::OkStatus();
}

// Until the caller hangs up. It opens two streams for each connection, under one request ID.
absl::Status ConnectStreams(const Context& ctx, http::Multiplexer& lanes,
                            PortConnections& connections) {
  std::map<std::string, LanePair> halves;
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<http::Lane> lane, lanes.Accept(ctx));
    const std::string_view type = lane->headers().Get("streamtype");
    if (type != "data" && type != "error") continue;
    const auto entry = halves.try_emplace(std::string(lane->headers().Get("requestid"))).first;
    LanePair& pair = entry->second;
    (type == "data" ? pair.data : pair.errors) = std::move(lane);
    if (pair.data == nullptr || pair.errors == nullptr) continue;
    const absl::StatusOr<std::uint16_t> port = ParsePodPort(pair.data->headers().Get("port"));
    connections.Start(port, std::move(pair));
    halves.erase(entry);
  }
}

}  // namespace

absl::StatusOr<std::vector<std::uint16_t>> RequestedPorts(const http::Target& target,
                                                          const StreamProtocol& protocol) {
  std::vector<std::uint16_t> ports;
  if (!protocol.has_channels()) return ports;
  for (const auto& [name, value] : target.query) {
    if (name != "port") continue;
    for (const absl::string_view text : absl::StrSplit(value, ',')) {
      KEELSON_ASSIGN_OR_RETURN(ports.emplace_back(), ParsePodPort(ToStd(text)));
    }
  }
  if (ports.empty()) return BadRequestError("query parameter \"port\" is required");
  const std::size_t most =
      protocol.framing == http::Framing::kChannels ? kMaxRequestedPorts : kMaxBase64Ports;
  if (ports.size() > most) return BadRequestError(Cat("at most ", most, " ports can be forwarded"));
  return ports;
}

absl::Status ServePorts(const Context& ctx, ContainerRuntime& runtime,
                        const std::string& sandbox_id, const std::vector<std::uint16_t>& ports,
                        const StreamProtocol& protocol, http::Duplex& caller) {
  const auto work = [&](const Context& connected, http::Multiplexer& lanes) {
    PortConnections connections(connected, runtime, sandbox_id);
    (protocol.has_channels() ? ConnectChannels(connected, lanes, ports, connections)
                             : ConnectStreams(connected, lanes, connections))
        .IgnoreError();
    connections.AwaitAll();
    return absl::OkStatus();
  };
  return RunWithLanes(ctx, caller, protocol.framing, 2 * ports.size(), kPortLinger, work);
}

}  // namespace keelson::node
