// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/socket_transport.h"

#include <deque>
#include <mutex>
#include <utility>

#include "base/strings.h"
#include "http/client/client_connection.h"
#include "http/client/dialer.h"
#include "http/streams/socket_duplex.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/base_url.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

// The connections that wait for another request. Thread-safe.
class IdleConnections {
 public:
  IdleConnections(std::size_t capacity, absl::Duration timeout)
      : capacity_(capacity), timeout_(timeout) {}

  void Put(std::unique_ptr<ClientConnection> connection) {
    connection->Shrink();
    const std::lock_guard lock(mutex_);
    entries_.push_back({std::move(connection), Context().WithTimeout(timeout_)});
    if (entries_.size() > capacity_) entries_.pop_front();
  }

  // The most recently used one that is still good, or null.
  std::unique_ptr<ClientConnection> Take() {
    while (std::unique_ptr<ClientConnection> connection = TakeNewest()) {
      if (!connection->IsStale()) return connection;
    }
    return nullptr;
  }

 private:
  struct Entry {
    std::unique_ptr<ClientConnection> connection;
    Context lifetime;
  };

  std::unique_ptr<ClientConnection> TakeNewest() {
    const std::lock_guard lock(mutex_);
    while (!entries_.empty() && entries_.front().lifetime.done()) entries_.pop_front();
    if (entries_.empty()) return nullptr;
    std::unique_ptr<ClientConnection> connection = std::move(entries_.back().connection);
    entries_.pop_back();
    return connection;
  }

  const std::size_t capacity_;
  const absl::Duration timeout_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
};

class SocketReply final : public Reply {
 public:
  SocketReply(std::unique_ptr<ClientConnection> connection, std::weak_ptr<IdleConnections> idle,
              MessageHead head, std::string start)
      : connection_(std::move(connection)),
        idle_(std::move(idle)),
        head_(std::move(head)),
        start_(std::move(start)) {
    connection_->Shrink();
    ReleaseIfDone();
  }

  int status() const override { return head_.status; }
  const Headers& headers() const override { return head_.headers; }

  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const std::size_t size_before = out.size();
    if (!start_.empty()) {
      out += std::exchange(start_, {});
    } else if (connection_ != nullptr) {
      failure_ = connection_->ReadBody(ctx, out);
      ReleaseIfDone();
    }
    if (out.size() > size_before) return true;
    KEELSON_RETURN_IF_ERROR(failure_);
    return false;
  }

  std::unique_ptr<Duplex> TakeDuplex() override {
    if (head_.status != 101 || connection_ == nullptr) return nullptr;
    const std::shared_ptr<ClientConnection> owner = std::move(connection_);
    return MakeSocketDuplex({owner, &owner->channel()}, owner->TakeUnparsed());
  }

 private:
  void ReleaseIfDone() {
    if (head_.status == 101) return;
    if (failure_.ok() && !connection_->response_done()) return;
    const std::shared_ptr<IdleConnections> idle = idle_.lock();
    if (idle != nullptr && failure_.ok() && connection_->reusable()) {
      idle->Put(std::move(connection_));
    }
    connection_ = nullptr;
  }

  std::unique_ptr<ClientConnection> connection_;
  const std::weak_ptr<IdleConnections> idle_;
  const MessageHead head_;
  std::string start_;  // What came of the body along with the head.
  absl::Status failure_;
};

class PooledTransport final : public Transport {
 public:
  PooledTransport(BaseUrl server, std::unique_ptr<Dialer> dialer,
                  const SocketTransportOptions& options)
      : server_(std::move(server)),
        dialer_(std::move(dialer)),
        idle_(std::make_shared<IdleConnections>(options.max_idle_connections,
                                                options.idle_timeout)) {}

  absl::StatusOr<std::unique_ptr<Reply>> Send(const Context& ctx, Request request) override {
    KEELSON_RETURN_IF_ERROR(CheckRequest(request));
    KEELSON_RETURN_IF_ERROR(ctx.status());
    // An upgrade may start a command, so it must not meet a connection that is just being closed.
    if (std::unique_ptr<ClientConnection> used = AsksToUpgrade(request) ? nullptr : idle_->Take()) {
      auto reply = SendOn(ctx, std::move(used), request);
      // The server may have closed the connection just as the request set out.
      const bool repeatable = request.method == "GET" || request.method == "HEAD";
      const bool again =
          absl::IsUnavailable(reply.status()) || (repeatable && absl::IsUnknown(reply.status()));
      if (!again) return reply;
    }
    KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<ClientConnection> fresh, dialer_->Dial(ctx));
    return SendOn(ctx, std::move(fresh), request);
  }

  std::string host() const override { return server_.authority; }

 private:
  absl::StatusOr<std::unique_ptr<Reply>> SendOn(const Context& ctx,
                                                std::unique_ptr<ClientConnection> connection,
                                                const Request& request) const {
    std::string start;
    absl::StatusOr<MessageHead> head =
        connection->Exchange(ctx, RequestHead(request, server_.prefix, server_.authority),
                             request.body, request.method == "HEAD", start);
    if (!head.ok()) {
      return absl::Status(head.status().code(), Cat("no response from ", server_.address.ToString(),
                                                    ": ", head.status().message()));
    }
    return std::make_unique<SocketReply>(std::move(connection), idle_, *std::move(head),
                                         std::move(start));
  }

  const BaseUrl server_;
  const std::unique_ptr<Dialer> dialer_;
  const std::shared_ptr<IdleConnections> idle_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Transport>> MakeSocketTransport(
    const SocketTransportOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(BaseUrl server, BaseUrl::Parse(options.url, "the server's URL"));
  if (server.user_info.has_value()) {
    return absl::InvalidArgumentError(
        "the server's URL cannot hold a user name or password: send an Authorization header");
  }
  KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<Dialer> dialer, Dialer::Create(server, options));
  return std::make_shared<PooledTransport>(std::move(server), std::move(dialer), options);
}

}  // namespace keelson::http
