// SPDX-License-Identifier: Apache-2.0
#include "keelson/cpprest/transport.h"

// Boost's headers need this first.
#include <utility>
//
#include <cpprest/http_client.h>

#include <condition_variable>
#include <mutex>
#include <optional>

#include "cpprest/adapt.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/base_url.h"
#include "keelson/http/escape.h"
#include "keelson/http/openssl_context.h"
#include "keelson/http/syntax.h"

namespace keelson::cpprest {
namespace {

using web::http::client::http_client;
using web::http::client::http_client_config;

// Reading from the socket pauses while this much waits for the caller.
constexpr std::size_t kMaxUnreadBytes = 1 << 20;

// One request's progress, which cpprestsdk's threads report and the caller waits for.
class Exchange final : public BodyBuffer {
 public:
  struct Head {
    int status = 0;
    http::Headers headers;
  };

  pplx::cancellation_token token() const { return cancellation_.get_token(); }

  void OnSending() {
    Update([&] { sending_ = true; });
  }
  void OnHead(Head head) {
    Update([&] { head_ = std::move(head); });
  }
  // `failure` is empty if all went well.
  void OnEnd(std::string failure) {
    Update([&] { end_ = std::move(failure); });
  }

  pplx::task<std::size_t> putn_nocopy(const uint8_t* bytes, std::size_t size) override {
    const std::lock_guard lock(mutex_);
    if (!abandoned_) unread_.append(reinterpret_cast<const char*>(bytes), size);
    changed_.notify_all();
    if (abandoned_ || unread_.size() < kMaxUnreadBytes) return pplx::task_from_result(size);
    return pplx::create_task(paused_.emplace()).then([size] { return size; });
  }

  absl::StatusOr<Head> AwaitHead(const Context& ctx, absl::Duration connect_timeout) {
    std::unique_lock lock(mutex_);
    const auto started = [&] { return sending_ || end_.has_value(); };
    if (!ctx.WithTimeout(connect_timeout).Wait(lock, changed_, started).ok()) {
      KEELSON_RETURN_IF_ERROR(ctx.status());
      // Not Unavailable: the request may yet slip out before it is cancelled.
      return absl::UnknownError(
          Cat("no connection within ", absl::FormatDuration(connect_timeout)));
    }
    KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, changed_, [&] { return head_ || end_; }));
    if (head_.has_value()) return *std::move(head_);
    const std::string why = end_.value_or("");
    if (sending_) return absl::UnknownError(why);
    // cpprestsdk tells a failed handshake from other faults only by its words.
    const bool tls = why.find("SSL handshake") != std::string::npos;
    return tls ? absl::FailedPreconditionError(why) : absl::UnavailableError(why);
  }

  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    std::unique_lock lock(mutex_);
    KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, changed_, [&] { return !unread_.empty() || end_; }));
    if (unread_.empty()) {
      const std::string why = end_.value_or("");
      if (why.empty()) return false;
      return absl::UnavailableError(Cat("the connection broke: ", why));
    }
    out += unread_;
    unread_.clear();
    ResumeAndUnlock(lock);
    return true;
  }

  void Abandon() {
    std::unique_lock lock(mutex_);
    abandoned_ = true;
    const bool ended = end_.has_value();
    ResumeAndUnlock(lock);
    if (!ended) cancellation_.cancel();
  }

 private:
  template <typename Change>
  void Update(const Change& change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
  }

  void ResumeAndUnlock(std::unique_lock<std::mutex>& lock) {
    const auto paused = std::exchange(paused_, std::nullopt);
    lock.unlock();
    if (paused.has_value()) paused->set();
  }

  const pplx::cancellation_token_source cancellation_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool sending_ = false;
  bool abandoned_ = false;
  std::optional<Head> head_;
  std::string unread_;
  std::optional<pplx::task_completion_event<void>> paused_;
  std::optional<std::string> end_;
};

class ExchangeReply final : public http::Reply {
 public:
  ExchangeReply(std::shared_ptr<Exchange> exchange, Exchange::Head head)
      : exchange_(std::move(exchange)), head_(std::move(head)) {}
  ~ExchangeReply() override { exchange_->Abandon(); }

  int status() const override { return head_.status; }
  const http::Headers& headers() const override { return head_.headers; }
  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
    return exchange_->Read(ctx, out);
  }

 private:
  const std::shared_ptr<Exchange> exchange_;
  const Exchange::Head head_;
};

void StartExchange(http_client client, web::http::http_request request,
                   const std::shared_ptr<Exchange>& exchange) {
  request.set_response_stream(concurrency::streams::streambuf<uint8_t>(exchange).create_ostream());
  request.set_progress_handler([exchange](auto, auto) { exchange->OnSending(); });
  client.request(request, exchange->token())
      .then([exchange](const web::http::http_response& response) {
        exchange->OnHead({response.status_code(), FromCpprest(response.headers())});
        return response.content_ready();
      })
      .then([exchange](const pplx::task<web::http::http_response>& outcome) {
        try {
          outcome.get();
          exchange->OnEnd("");
        } catch (const std::exception& error) {
          exchange->OnEnd(Cat("cpprestsdk: ", error.what()));
        }
      });
}

// cpprestsdk would match the certificate against the Host header, and send that as SNI. These two
// go by the name that the TLS context expects instead.
int VerifyAsConfigured(X509_STORE_CTX* store, void* /*data*/) {
  X509_STORE_CTX_set_verify_cb(store, [](int verified, X509_STORE_CTX*) { return verified; });
  return X509_verify_cert(store) == 1 ? 1 : 0;
}

void IndicateServerName(const SSL* session, int where, int /*result*/) {
  if ((where & SSL_CB_HANDSHAKE_START) == 0) return;
  SSL* const starting = const_cast<SSL*>(session);
  if (const char* const name = X509_VERIFY_PARAM_get0_host(SSL_get0_param(starting), 0)) {
    SSL_set_tlsext_host_name(starting, name);
  }
}

// Replaces cpprestsdk's TLS context, which trusts the system's roots whatever is added to it.
absl::Status ConfigureTls(const http::ClientTlsOptions& options, const std::string& host,
                          http_client_config& config) {
  KEELSON_ASSIGN_OR_RETURN(const auto context, http::MakeClientTlsContext(options, host));
  SSL_CTX_set_cert_verify_callback(context.get(), VerifyAsConfigured, nullptr);
  SSL_CTX_set_info_callback(context.get(), IndicateServerName);
  config.set_validate_certificates(!options.insecure_skip_verify);
  config.set_tlsext_sni_enabled(false);
  config.set_ssl_context_callback([context](boost::asio::ssl::context& replaced) {
    SSL_CTX_up_ref(context.get());
    replaced = boost::asio::ssl::context(context.get());
  });
  return absl::OkStatus();
}

// Built from parts, because cpprestsdk cannot read an IPv6 address in a URL.
web::uri OriginOf(const http::BaseUrl& url) {
  return web::uri_builder()
      .set_scheme(url.tls ? "https" : "http")
      .set_host(url.address.host)
      .set_port(url.address.port)
      .to_uri();
}

web::web_proxy ProxyAt(const http::BaseUrl& url) {
  web::web_proxy proxy(OriginOf(url));
  if (url.user_info.has_value()) {
    const std::string& pair = *url.user_info;
    const std::size_t colon = pair.find(':');
    proxy.set_credentials(
        {pair.substr(0, colon), colon == std::string::npos ? "" : pair.substr(colon + 1)});
  }
  return proxy;
}

absl::Status CheckHeaderLimits(const http::Headers& headers, std::size_t max_bytes) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const auto& [name, value] : headers) {
    ++count;
    bytes += name.size() + value.size() + std::string_view(": \r\n").size();
  }
  return http::CheckHeadSize(count, bytes, max_bytes);
}

class CpprestTransport final : public http::Transport {
 public:
  CpprestTransport(http::BaseUrl server, const http_client_config& config,
                   const http::SocketTransportOptions& options)
      : server_(std::move(server)),
        pooled_(OriginOf(server_), config),
        connect_timeout_(options.connect_timeout),
        max_header_bytes_(options.max_header_bytes) {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    KEELSON_RETURN_IF_ERROR(http::CheckRequest(request));
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const auto exchange = std::make_shared<Exchange>();
    try {
      const bool repeatable = request.method == "GET" || request.method == "HEAD";
      StartExchange(repeatable ? pooled_ : http_client(pooled_.base_uri(), pooled_.client_config()),
                    Convert(std::move(request)), exchange);
    } catch (const web::uri_exception&) {
      return absl::InvalidArgumentError("cpprestsdk cannot send the request's target");
    } catch (const std::exception& error) {
      return absl::UnknownError(Cat("cpprestsdk: ", error.what()));
    }
    absl::StatusOr<Exchange::Head> head = exchange->AwaitHead(ctx, connect_timeout_);
    if (head.ok()) {
      const absl::Status fits = CheckHeaderLimits(head->headers, max_header_bytes_);
      if (!fits.ok()) head = fits;
    }
    if (head.ok()) return std::make_unique<ExchangeReply>(exchange, *std::move(head));
    exchange->Abandon();
    return absl::Status(head.status().code(), Cat("no response from ", server_.address.ToString(),
                                                  ": ", head.status().message()));
  }

 private:
  web::http::http_request Convert(http::Request request) const {
    std::string target = server_.prefix;
    http::AppendEscaped(target, request.target, "/%:@!$&'()*+,;=?");
    const std::size_t mark = target.find('?');
    web::uri_builder uri;
    uri.set_path(target.substr(0, mark));
    if (mark != std::string::npos) uri.set_query(target.substr(mark + 1));

    web::http::http_request converted(request.method);
    converted.set_request_uri(uri.to_uri());
    if (!request.body.empty()) converted.set_body(ToOctets(request.body));
    converted.headers().remove("Content-Type");
    if (!request.headers.Has("Host")) request.headers.Add("Host", server_.authority);
    AddToCpprest(request.headers, converted.headers());
    return converted;
  }

  const http::BaseUrl server_;
  const http_client pooled_;
  const absl::Duration connect_timeout_;
  const std::size_t max_header_bytes_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<http::Transport>> MakeClientTransport(
    const http::SocketTransportOptions& options) {
  // Both transports refuse the same options, in the same words.
  KEELSON_RETURN_IF_ERROR(http::MakeSocketTransport(options).status());
  KEELSON_ASSIGN_OR_RETURN(http::BaseUrl server, http::BaseUrl::Parse(options.url, "the URL"));
  try {
    http_client_config config;
    config.set_max_redirects(0);                       // It would take the token along.
    config.set_timeout(std::chrono::hours(24 * 365));  // It would end a silent watch.
    if (server.tls) KEELSON_RETURN_IF_ERROR(ConfigureTls(options.tls, server.address.host, config));
    if (!options.proxy_url.empty()) {
      KEELSON_ASSIGN_OR_RETURN(const auto proxy,
                               http::BaseUrl::Parse(options.proxy_url, "the URL"));
      config.set_proxy(ProxyAt(proxy));
    }
    return std::make_shared<CpprestTransport>(std::move(server), config, options);
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(Cat("cpprestsdk: ", error.what()));
  }
}

}  // namespace keelson::cpprest
