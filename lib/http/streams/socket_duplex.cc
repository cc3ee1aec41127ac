// SPDX-License-Identifier: Apache-2.0
#include "http/streams/socket_duplex.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <mutex>
#include <utility>

#include "base/strings.h"
#include "http/streams/socket.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

// No call on the channel blocks, and the waits are outside the lock.
class SocketDuplex final : public Duplex {
 public:
  SocketDuplex(std::shared_ptr<Channel> channel, std::string early)
      : channel_(std::move(channel)), early_(std::move(early)) {}

  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (!early_.empty()) {
      out += std::exchange(early_, {});
      return true;
    }
    while (true) {
      std::unique_lock lock(mutex_);
      const Channel::Result result = channel_->Read(out);
      if (result == Channel::kFailed) return Broken();
      if (result != Channel::kBlocked) return result == Channel::kDone;
      lock.unlock();
      KEELSON_RETURN_IF_ERROR(AwaitDescriptor(ctx, channel_->socket(), POLLIN));
    }
  }

  void Queue(std::string_view bytes) override {
    const std::lock_guard lock(mutex_);
    channel_->output() += bytes;
  }

  absl::Status Flush(const Context& ctx) override {
    while (true) {
      std::unique_lock lock(mutex_);
      const Channel::Result result = channel_->Flush();
      if (result == Channel::kDone) return absl::OkStatus();
      if (result != Channel::kBlocked) return Broken();
      lock.unlock();
      KEELSON_RETURN_IF_ERROR(AwaitDescriptor(ctx, channel_->socket(), POLLOUT));
    }
  }

  void MarkBroken() override { channel_->ResetOnClose(); }

 private:
  absl::Status Broken() const {
    return absl::UnavailableError(Cat("the connection broke: ", channel_->error().message()));
  }

  std::mutex mutex_;
  const std::shared_ptr<Channel> channel_;
  std::string early_;  // The reader's alone.
};

class SocketDuplexListener final : public DuplexListener {
 public:
  explicit SocketDuplexListener(ListeningSocket listening) : listening_(std::move(listening)) {}

  const HostPort& address() const override { return listening_.address; }

  absl::StatusOr<std::unique_ptr<Duplex>> Accept(const Context& ctx) override {
    while (true) {
      KEELSON_RETURN_IF_ERROR(AwaitDescriptor(ctx, listening_.socket.get(), POLLIN));
      Descriptor accepted(
          accept4(listening_.socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (accepted.valid()) {
        return MakeSocketDuplex(std::make_shared<Channel>(std::move(accepted)), {});
      }
      if (errno != EAGAIN && errno != ECONNABORTED) return SystemError(errno);
    }
  }

 private:
  const ListeningSocket listening_;
};

}  // namespace

std::unique_ptr<Duplex> MakeSocketDuplex(std::shared_ptr<Channel> channel, std::string early) {
  return std::make_unique<SocketDuplex>(std::move(channel), std::move(early));
}

absl::StatusOr<std::unique_ptr<DuplexListener>> DuplexListener::Create(const HostPort& address) {
  absl::StatusOr<ListeningSocket> listening = ListenOn(address);
  if (!listening.ok()) {
    return absl::UnavailableError(
        Cat("cannot listen on ", address.ToString(), ": ", listening.status().message()));
  }
  return std::make_unique<SocketDuplexListener>(*std::move(listening));
}

}  // namespace keelson::http
