// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/socket_transport.h"

#include <utility>

#include "base/strings.h"
#include "http/client/client_connection.h"
#include "http/client/connection_pool.h"
#include "http/streams/socket_duplex.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/base_url.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

class SocketReply final : public Reply {
 public:
  SocketReply(std::unique_ptr<ClientConnection> connection, std::weak_ptr<ConnectionPool> pool,
              MessageHead head, std::string start)
      : connection_(std::move(connection)),
        pool_(std::move(pool)),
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
    const std::shared_ptr<ConnectionPool> pool = pool_.lock();
    if (pool != nullptr && failure_.ok() && connection_->reusable()) {
      pool->PutIdle(std::move(connection_));
    }
    connection_ = nullptr;
  }

  std::unique_ptr<ClientConnection> connection_;
  const std::weak_ptr<ConnectionPool> pool_;
  const MessageHead head_;
  std::string start_;  // What came of the body along with the head.
  absl::Status failure_;
};

class PooledTransport final : public Transport {
 public:
  PooledTransport(BaseUrl server, std::unique_ptr<Dialer> dialer,
                  const SocketTransportOptions& options)
      : server_(std::move(server)),
        offers_http2_(options.http2 && server_.tls),
        pool_(std::make_shared<ConnectionPool>(std::move(dialer), options)) {}

  absl::StatusOr<std::unique_ptr<Reply>> Send(const Context& ctx, Request request) override {
    KEELSON_RETURN_IF_ERROR(CheckRequest(request));
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const Protocols protocols =
        offers_http2_ && Http2Client::Suits(request) ? Protocols::kHttp1Or2 : Protocols::kHttp1;
    // An upgrade may start a command, so it must not meet a connection that is just being closed.
    if (auto used = AsksToUpgrade(request) ? std::nullopt : pool_->TakeOpen(protocols)) {
      auto reply = SendOn(ctx, *std::move(used), request);
      // The server may have closed the connection just as the request set out.
      const bool repeatable = request.method == "GET" || request.method == "HEAD";
      const bool again =
          absl::IsUnavailable(reply.status()) || (repeatable && absl::IsUnknown(reply.status()));
      if (!again) return reply;
    }
    KEELSON_ASSIGN_OR_RETURN(Dialer::Dialled fresh, pool_->Open(ctx, protocols));
    return SendOn(ctx, std::move(fresh), request);
  }

  std::string host() const override { return server_.authority; }

 private:
  absl::StatusOr<std::unique_ptr<Reply>> SendOn(const Context& ctx, Dialer::Dialled connection,
                                                const Request& request) const {
    auto reply = connection.http2 != nullptr
                     ? connection.http2->Send(ctx, request, server_.prefix, server_.authority)
                     : SendOnHttp1(ctx, std::move(connection.http1), request);
    if (reply.ok()) return reply;
    return absl::Status(reply.status().code(), Cat("no response from ", server_.address.ToString(),
                                                   ": ", reply.status().message()));
  }

  absl::StatusOr<std::unique_ptr<Reply>> SendOnHttp1(const Context& ctx,
                                                     std::unique_ptr<ClientConnection> connection,
                                                     const Request& request) const {
    std::string start;
    KEELSON_ASSIGN_OR_RETURN(
        MessageHead head,
        connection->Exchange(ctx, RequestHead(request, server_.prefix, server_.authority),
                             request.body, request.method == "HEAD", start));
    return std::make_unique<SocketReply>(std::move(connection), pool_, std::move(head),
                                         std::move(start));
  }

  const BaseUrl server_;
  const bool offers_http2_;
  const std::shared_ptr<ConnectionPool> pool_;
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
