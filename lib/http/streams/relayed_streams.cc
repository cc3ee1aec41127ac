// SPDX-License-Identifier: Apache-2.0
#include "http/streams/relayed_streams.h"

#include <utility>

#include "keelson/http/sized_stream.h"
#include "keelson/http/tunnel.h"

namespace keelson::http {
namespace {

// A stream of the type `Base` that is woken by its connection.
template <typename Base>
class ConnectedStream : public Base {
 public:
  ConnectedStream(std::unique_ptr<ClientConnection> connection, std::shared_ptr<Notifier> notifier)
      : notifier_(std::move(notifier)), connection_(std::move(connection)) {}

  void Start(std::function<void()> wake) final {
    subscription_ = notifier_->Subscribe(channel().socket(), std::move(wake));
  }

 protected:
  ClientConnection& backend() { return *connection_; }
  Channel& channel() { return connection_->channel(); }

  Stream::Next AwaitInput() {
    if (!subscription_.ok()) return {Stream::Next::kAbort};
    connection_->Shrink();
    subscription_->watch->AwaitInput();
    return {Stream::Next::kWait};
  }
  void AwaitOutput() {
    if (subscription_.ok()) subscription_->watch->AwaitOutput();
  }

 private:
  const std::shared_ptr<Notifier> notifier_;
  const std::unique_ptr<ClientConnection> connection_;
  absl::StatusOr<Notifier::Subscription> subscription_;
};

class BackendBody final : public ConnectedStream<SizedStream> {
 public:
  BackendBody(std::unique_ptr<ClientConnection> connection, std::shared_ptr<Notifier> notifier,
              std::optional<std::uint64_t> size)
      : ConnectedStream(std::move(connection), std::move(notifier)), size_(size) {}

  std::optional<std::uint64_t> body_size() const override { return size_; }

  Next Read(const Context& /*ctx*/, std::string& out) override {
    if (backend().response_done()) return {Next::kEnd};
    // A server may begin its answer before it has the whole request.
    if (channel().has_output() && channel().Flush() == Channel::kBlocked) AwaitOutput();
    const absl::StatusOr<bool> came = backend().PollBody(out);
    if (!came.ok()) return {Next::kAbort};
    if (!*came) return AwaitInput();
    return {backend().response_done() ? Next::kEnd : Next::kMore};
  }

 private:
  const std::optional<std::uint64_t> size_;
};

class BackendTunnel final : public ConnectedStream<Tunnel> {
 public:
  using ConnectedStream::ConnectedStream;
  // The backend must not take a client that broke off for one that finished.
  ~BackendTunnel() override {
    if (!half_closed_) channel().ResetOnClose();
  }

  Next Read(const Context& /*ctx*/, std::string& out) override {
    const Channel::Result result = channel().Read(out);
    if (result == Channel::kBlocked) return AwaitInput();
    if (result == Channel::kDone) return {Next::kMore};
    return {result == Channel::kClosed ? Next::kEnd : Next::kAbort};
  }

  Intake Write(std::string& in, bool last) override {
    channel().output() += in;
    in.clear();
    const Channel::Result result = last ? channel().FlushAndHalfClose() : channel().Flush();
    if (result == Channel::kBlocked) {
      AwaitOutput();
      return Intake::kBusy;
    }
    half_closed_ = last;
    return result == Channel::kDone ? Intake::kReady : Intake::kClosed;
  }

 private:
  bool half_closed_ = false;
};

}  // namespace

std::unique_ptr<Stream> RelayedBody(std::unique_ptr<ClientConnection> connection,
                                    std::shared_ptr<Notifier> notifier,
                                    std::optional<std::uint64_t> size) {
  return std::make_unique<BackendBody>(std::move(connection), std::move(notifier), size);
}

std::unique_ptr<Stream> RelayedTunnel(std::unique_ptr<ClientConnection> connection,
                                      std::shared_ptr<Notifier> notifier) {
  return std::make_unique<BackendTunnel>(std::move(connection), std::move(notifier));
}

}  // namespace keelson::http
