// SPDX-License-Identifier: Apache-2.0
#include "client/exchange.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/guarded.h"
#include "base/retry_pauses.h"
#include "base/strings.h"
#include "client/bodies.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"
#include "keelson/meta/errors.h"

namespace keelson::client_internal {
namespace {

constexpr std::size_t kMaxErrorBodyBytes = 16 << 20;

struct Attempt {
  absl::StatusOr<std::unique_ptr<http::Reply>> reply;
  // Set when it is safe and useful to try again: the least pause that the server asked for.
  std::optional<absl::Duration> retry_after;
};

absl::Duration TimeLeft(const Context& ctx) {
  if (ctx.deadline() == Context::TimePoint::max()) return absl::InfiniteDuration();
  return absl::FromChrono(ctx.deadline() - Context::Now());
}

// An upgrade is a GET, but may start a command.
bool IsRead(const http::Request& request) {
  return (request.method == "GET" || request.method == "HEAD") && !http::AsksToUpgrade(request);
}

// Takes a quoted string off the front of `text`.
std::string TakeQuoted(std::string_view& text) {
  std::string content;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    content += text[at];
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return content;
}

// A header holds one or more of `299 - "text"`, each perhaps with a quoted date after it.
std::vector<std::string> WarningTexts(std::string_view header) {
  std::vector<std::string> texts;
  bool text_is_next = true;
  for (std::string_view rest = header; !rest.empty();) {
    if (rest.front() == '"') {
      std::string quoted = TakeQuoted(rest);
      if (std::exchange(text_is_next, false)) texts.push_back(std::move(quoted));
    } else {
      text_is_next |= rest.front() == ',';
      rest.remove_prefix(1);
    }
  }
  if (texts.empty() && !header.empty()) texts.emplace_back(header);
  return texts;
}

// The request has had its effect by now, and its caller must still learn of that.
void PassWarning(const std::string& text, const ClientOptions& options) {
  if (!Guarded([&] { options.on_warning(text); }).ok()) {
    options.logger.Log(LogLevel::kError, "on_warning threw an exception", {{"warning", text}});
  }
}

void ReportWarnings(const http::Headers& headers, const ClientOptions& options) {
  for (const std::string_view header : headers.GetAll("Warning")) {
    for (const std::string& text : WarningTexts(header)) {
      if (options.on_warning) {
        PassWarning(text, options);
      } else {
        options.logger.Log(LogLevel::kWarning, "the server warns", {{"warning", text}});
      }
    }
  }
}

// For a body that is no Status. Where a redirect leads is left out: it may hold a secret.
meta::v1::Status StatusForCode(const http::Request& request, int code, std::string_view body) {
  meta::v1::Status status;
  status.set_code(code);
  const Reason reason = code == 409 && request.method == "POST" ? Reason::kAlreadyExists
                                                                : ReasonOf(FromApiStatus(status));
  status.set_reason(std::string(ReasonName(reason)));
  std::string message = Cat("the server answered ", code);
  const std::string_view text = ToStd(absl::StripAsciiWhitespace(ToAbsl(body)));
  if (code / 100 == 3) {
    message += ", a redirect, which is not followed";
  } else if (!text.empty()) {
    Append(message, ": ", Quote(Abbreviate(text)));
  }
  status.set_message(std::move(message));
  return status;
}

std::optional<absl::Duration> AskedPause(const http::Headers& headers,
                                         const meta::v1::Status& status) {
  const int in_body = status.details().retry_after_seconds();
  if (!headers.Has("Retry-After") && in_body <= 0) return std::nullopt;
  int seconds = 0;
  if (!absl::SimpleAtoi(ToAbsl(headers.Get("Retry-After")), &seconds)) seconds = in_body;
  return absl::Seconds(std::max(seconds, 0));
}

Attempt Refused(const Exchange& exchange, const Context& ctx, const http::Request& request,
                http::Reply& reply) {
  const int code = reply.status();
  const std::string body = reply.ReadAll(ctx, kMaxErrorBodyBytes).value_or("");
  std::optional<meta::v1::Status> sent = ReadStatus(exchange.options, exchange.version, body);
  meta::v1::Status status = sent ? *std::move(sent) : StatusForCode(request, code, body);
  status.set_status("Failure");
  if (status.code() == 0) status.set_code(code);

  const absl::Status error = FromApiStatus(status);
  const std::optional<absl::Duration> asked = AskedPause(reply.headers(), status);
  // After any other 5xx, such as a 504, a write may have happened.
  const bool again = code == 429 || ReasonOf(error) == Reason::kServerTimeout ||
                     (asked && (code == 503 || (code >= 500 && IsRead(request))));
  if (!again) return {error};
  return {error, asked.value_or(absl::ZeroDuration())};
}

Attempt TryOnce(const Exchange& exchange, const Context& ctx, const http::Request& request,
                bool is_retry) {
  absl::StatusOr<std::unique_ptr<http::Reply>> sent = exchange.transport.Send(ctx, request);
  exchange.metrics.CountAttempt(request.method, sent.ok() ? (*sent)->status() : 0, is_retry);
  if (!sent.ok()) {
    const bool again =
        absl::IsUnavailable(sent.status()) || (absl::IsUnknown(sent.status()) && IsRead(request));
    if (!again) return {sent.status()};
    return {sent.status(), absl::ZeroDuration()};
  }
  http::Reply& reply = **sent;
  ReportWarnings(reply.headers(), exchange.options);
  if (reply.status() == 101 && http::AsksToUpgrade(request)) return {std::move(sent)};
  if (reply.status() / 100 != 2) return Refused(exchange, ctx, request, reply);
  if (exchange.body == nullptr) return {std::move(sent)};

  absl::StatusOr<std::string> body = reply.ReadAll(ctx, exchange.options.max_response_bytes);
  if (body.ok()) {
    *exchange.body = *std::move(body);
    return {std::move(sent)};
  }
  if (!absl::IsUnavailable(body.status())) return {body.status()};
  if (IsRead(request)) return {body.status(), absl::ZeroDuration()};
  return {absl::UnknownError(
      Cat("the write was accepted, but its reply was lost: ", body.status().message()))};
}

// Headers, the query, bodies and the server's messages may all hold secrets, and are left out.
void LogAttempt(const Logger& logger, const http::Request& request, const Attempt& attempt) {
  if (!logger.Enabled(LogLevel::kDebug)) return;
  const std::string_view target = request.target;
  logger.Log(LogLevel::kDebug, "request",
             {{"method", request.method},
              {"path", target.substr(0, target.find('?'))},
              {"result", absl::StatusCodeToString(attempt.reply.status().code())}});
}

}  // namespace

absl::Status RateLimiter::Wait(const Context& ctx, const RateLimit& limit) {
  // Also keeps the arithmetic below within the clock's range.
  if (!(limit.per_second >= 1e-3) || limit.burst < 1 || limit.burst > 1'000'000) {
    return absl::InvalidArgumentError(
        "a rate limit needs at least 0.001 requests per second, and a burst from 1 to 1000000");
  }
  const auto interval = absl::ToChronoNanoseconds(absl::Seconds(1 / limit.per_second));
  std::unique_lock lock(mutex_);
  const Context::TimePoint now = Context::Now();
  const Context::TimePoint full_at = std::max(full_at_, now) + interval;
  const Context::TimePoint turn = full_at - interval * limit.burst;
  if (turn > ctx.deadline()) {
    return absl::DeadlineExceededError("the client's rate limit allows no request in time");
  }
  full_at_ = full_at;
  lock.unlock();
  return turn <= now ? absl::OkStatus() : SleepBeforeRetry(ctx, absl::FromChrono(turn - now));
}

absl::StatusOr<std::unique_ptr<http::Reply>> Exchange::Run(const Context& ctx,
                                                           const http::Request& request) const {
  RetryPauses pauses({absl::Milliseconds(10), absl::Seconds(1)});
  for (int retries = 0;; ++retries) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (options.rate_limit) KEELSON_RETURN_IF_ERROR(limiter.Wait(ctx, *options.rate_limit));
    Attempt attempt = TryOnce(*this, ctx, request, retries > 0);
    LogAttempt(options.logger, request, attempt);
    if (!attempt.retry_after || retries >= max_retries) return std::move(attempt.reply);
    const absl::Duration pause = std::max(*attempt.retry_after, pauses.Next());
    // The server's own error says more than a deadline that passed while waiting.
    if (pause >= TimeLeft(ctx)) return std::move(attempt.reply);
    KEELSON_RETURN_IF_ERROR(SleepBeforeRetry(ctx, pause));
  }
}

}  // namespace keelson::client_internal
