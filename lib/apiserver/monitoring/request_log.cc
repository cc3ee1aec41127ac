// SPDX-License-Identifier: Apache-2.0
#include "apiserver/monitoring/request_log.h"

#include "absl/time/time.h"
#include "base/strings.h"
#include "keelson/meta/user.h"

namespace keelson::apiserver {
namespace {

// A user's text is in a message only between double quotes.
std::string WithoutQuotedText(std::string_view message) {
  std::string out;
  bool quoted = false;
  bool escaped = false;
  for (const char c : message) {
    if (c == '"' && !escaped) {
      out += quoted ? "...\"" : "\"";
      quoted = !quoted;
    } else if (!quoted) {
      out += c;
    }
    escaped = quoted && !escaped && c == '\\';
  }
  return out;
}

// The server's own controllers meet absences and conflicts all the time, and report what matters.
LogLevel LevelOfStatus(int status, const http::Request& request) {
  if (status >= 500) return LogLevel::kError;
  const bool own =
      request.caller != nullptr && (request.caller->name == "system:kube-controller-manager" ||
                                    request.caller->name == "system:node-agent");
  return status >= 400 && !own ? LogLevel::kInfo : LogLevel::kDebug;
}

}  // namespace

void LogRequest(const Logger& logger, const http::Request& request, const Outcome& outcome) {
  constexpr std::size_t kMaxFieldSize = 1024;
  const LogLevel level =
      outcome.stopped ? LogLevel::kDebug : LevelOfStatus(outcome.status, request);
  if (!logger.Enabled(level)) return;
  const std::string_view target = std::string_view(request.target).substr(0, kMaxFieldSize);
  const LogField method{"method", request.method};
  const LogField path{"path", target.substr(0, target.find('?'))};
  const LogField user{"user", outcome.user};
  const std::string status = Cat(outcome.status);
  const std::string latency =
      absl::FormatDuration(absl::Trunc(absl::FromChrono(outcome.latency), absl::Microseconds(1)));
  if (outcome.cause.empty()) {
    logger.Log(level, "request", {method, path, {"status", status}, {"latency", latency}, user});
    return;
  }
  const LogField cause{"cause", outcome.cause.substr(0, kMaxFieldSize)};
  logger.Log(level, "request",
             {method, path, {"status", status}, {"latency", latency}, user, cause});
}

std::string LoggableCause(const meta::v1::Status& status, bool had_body) {
  if (!had_body) return status.message();
  if (status.code() == 400) return WithoutQuotedText(status.message());
  if (status.code() != 422) return status.message();
  std::string cause = status.reason();
  for (const meta::v1::StatusCause& field : status.details().causes()) {
    Append(cause, "; ", field.field(), ": ", field.reason());
  }
  return cause;
}

}  // namespace keelson::apiserver
