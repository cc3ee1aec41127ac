// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <list>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

#include "base/guarded.h"
#include "base/strings.h"
#include "client/pods/channels.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/remote_pod.h"
#include "keelson/http/duplex.h"

namespace keelson {
namespace {

// Returns once the local client has sent all, or either side has failed.
void CopyToPod(const Context& ctx, http::Duplex& local, PortStream& pod) {
  for (std::string piece; local.Read(ctx, piece).value_or(false); piece.clear()) {
    if (!pod.Write(ctx, piece).ok()) return;
  }
}

// True if the pod has closed, and the local client has all that it sent. False if that client has
// left, the pod has been silent for `patience`, or `reading` has ended.
absl::StatusOr<bool> CopyFromPod(const Context& ctx, const Context& reading, PortStream& pod,
                                 http::Duplex& local, absl::Duration patience) {
  for (std::string piece;; piece.clear()) {
    const absl::StatusOr<bool> more = pod.Read(reading.WithTimeout(patience), piece);
    if (client_internal::IsInterruption(more.status())) return false;
    KEELSON_RETURN_IF_ERROR(more.status());
    if (!*more) return true;
    local.Queue(piece);
    if (!local.Flush(ctx).ok()) return false;
  }
}

// Its result is as for CopyFromPod.
absl::StatusOr<bool> CopyBothWays(const Context& ctx, http::Duplex& local, PortStream& pod,
                                  absl::Duration linger) {
  std::stop_source sent_all;
  const std::jthread sender([&](const std::stop_token& stop) {
    Guarded([&] { CopyToPod(Context(stop), local, pod); }).IgnoreError();
    sent_all.request_stop();
  });
  KEELSON_ASSIGN_OR_RETURN(const bool whole, CopyFromPod(ctx, ctx.WithStop(sent_all.get_token()),
                                                         pod, local, absl::InfiniteDuration()));
  if (whole) return true;
  return CopyFromPod(ctx, ctx, pod, local, linger);
}

}  // namespace

class PortForwarder::State {
 public:
  State(RemotePod pod, std::uint16_t port, const ForwardOptions& options, Logger logger,
        std::unique_ptr<http::DuplexListener> listener)
      : pod_(std::move(pod)),
        port_(port),
        options_(options),
        logger_(std::move(logger)),
        listener_(std::move(listener)),
        acceptor_([this](const std::stop_token& stop) { AcceptAll(Context(stop)); }) {}

  const http::HostPort& address() const { return listener_->address(); }

  absl::Status last_error() {
    const std::lock_guard lock(mutex_);
    return last_error_;
  }

 private:
  struct Connection {
    std::unique_ptr<http::Duplex> local;
    std::atomic<bool> done = false;
    std::jthread thread;  // Last, so that it is joined first.
  };

  void AcceptAll(const Context& ctx) {
    std::list<Connection> connections;
    while (!ctx.done()) {
      const absl::Status accepted = Guarded([&] { return AcceptOne(ctx, connections); });
      if (accepted.ok() || ctx.done()) continue;
      Report(accepted);
      ctx.Sleep(absl::Milliseconds(50)).IgnoreError();  // A shortage may pass.
    }
  }

  absl::Status AcceptOne(const Context& ctx, std::list<Connection>& connections) {
    KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<http::Duplex> local, listener_->Accept(ctx));
    connections.remove_if([](const Connection& each) { return each.done.load(); });
    if (connections.size() >= options_.max_connections) {
      local->MarkBroken();
      Report(absl::ResourceExhaustedError(
          Cat("the limit of ", options_.max_connections, " connections is reached")));
      return absl::OkStatus();
    }
    // It joins the others only once it has a thread.
    std::list<Connection> fresh(1);
    Connection& connection = fresh.front();
    connection.local = std::move(local);
    connection.thread = std::jthread([this, ctx, &connection] { Serve(ctx, connection); });
    connections.splice(connections.end(), fresh);
    return absl::OkStatus();
  }

  void Serve(const Context& ctx, Connection& connection) {
    const absl::StatusOr<bool> whole = Guarded([&]() -> absl::StatusOr<bool> {
      KEELSON_ASSIGN_OR_RETURN(PortStream stream, pod_.ConnectToPort(ctx, port_));
      return CopyBothWays(ctx, *connection.local, stream, options_.linger);
    });
    if (!whole.ok() && !ctx.done()) Report(whole.status());
    if (!whole.value_or(false)) connection.local->MarkBroken();
    connection.local.reset();
    connection.done = true;
  }

  void Report(const absl::Status& error) {
    logger_.Log(LogLevel::kWarning, "a forwarded connection failed",
                {{"port", Cat(port_)}, {"error", ToStd(error.message())}});
    const std::lock_guard lock(mutex_);
    last_error_ = error;
  }

  const RemotePod pod_;
  const std::uint16_t port_;
  const ForwardOptions options_;
  const Logger logger_;
  const std::unique_ptr<http::DuplexListener> listener_;
  std::mutex mutex_;
  absl::Status last_error_;
  std::jthread acceptor_;
};

PortForwarder::PortForwarder(std::unique_ptr<State> state) : state_(std::move(state)) {}
PortForwarder::PortForwarder(PortForwarder&& other) noexcept = default;
PortForwarder& PortForwarder::operator=(PortForwarder&& other) noexcept = default;
PortForwarder::~PortForwarder() = default;

const http::HostPort& PortForwarder::address() const { return state_->address(); }
absl::Status PortForwarder::last_error() const { return state_->last_error(); }

absl::StatusOr<PortForwarder> RemotePod::ForwardPort(std::uint16_t port,
                                                     const ForwardOptions& options) const {
  if (port == 0) return absl::InvalidArgumentError("a pod has no port 0");
  KEELSON_ASSIGN_OR_RETURN(auto listener,
                           http::DuplexListener::Create({"127.0.0.1", options.local_port}));
  return Guarded([&]() -> absl::StatusOr<PortForwarder> {
    return PortForwarder(std::make_unique<PortForwarder::State>(
        *this, port, options, client_.options().logger, std::move(listener)));
  });
}

}  // namespace keelson
