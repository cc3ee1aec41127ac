// SPDX-License-Identifier: Apache-2.0
#include "node/api/logs.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/duplex.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"

namespace keelson::node {
namespace {

bool LogFlag(const http::Target& target, std::string_view name) {
  const std::string* const value = target.Find(name);
  return value != nullptr && *value != "0" && !absl::EqualsIgnoreCase(*value, "false");
}

absl::StatusOr<std::optional<std::int64_t>> LogNumber(const http::Target& target,
                                                      std::string_view name, int least) {
  const std::string* const text = target.Find(name);
  if (text == nullptr) return std::nullopt;
  if (std::int64_t number = 0; absl::SimpleAtoi(*text, &number) && number >= least) return number;
  return BadRequestError(
      Cat(name, " must be an integer of at least ", least, ", not ", Quote(*text)));
}

}  // namespace

absl::StatusOr<LogRequest> LogRequest::Parse(const http::Target& target, absl::Time now) {
  LogRequest request{.query = {.follow = LogFlag(target, "follow")},
                     .previous = LogFlag(target, "previous"),
                     .timestamps = LogFlag(target, "timestamps")};
  KEELSON_ASSIGN_OR_RETURN(request.query.tail_lines, LogNumber(target, "tailLines", 0));
  KEELSON_ASSIGN_OR_RETURN(const auto limit, LogNumber(target, "limitBytes", 1));
  if (limit) request.limit_bytes = *limit;
  KEELSON_ASSIGN_OR_RETURN(const auto seconds, LogNumber(target, "sinceSeconds", 1));
  if (seconds) request.query.since = now - absl::Seconds(*seconds);
  if (const std::string* const time = target.Find("sinceTime"); time != nullptr && !time->empty()) {
    if (seconds) return BadRequestError("at most one of sinceTime and sinceSeconds may be given");
    KEELSON_ASSIGN_OR_RETURN(request.query.since, ParseRfc3339(*time));
  }
  return request;
}

absl::Status SendLog(const Context& ctx, ContainerRuntime& runtime, const std::string& id,
                     const LogRequest& request, http::Duplex& caller) {
  auto room = static_cast<std::uint64_t>(request.limit_bytes);
  bool in_line = false;
  const auto send = [&](std::string_view text) {
    text = text.substr(0, room);
    room -= text.size();
    caller.Queue(text);
  };
  const LogSink sink = [&](absl::Time time, std::string_view text) {
    if (text.empty()) return absl::OkStatus();
    if (request.timestamps && !in_line) {
      send(absl::FormatTime("%Y-%m-%dT%H:%M:%E9SZ ", time, absl::UTCTimeZone()));
    }
    send(text);
    in_line = !text.ends_with('\n');
    return room == 0 ? absl::OutOfRangeError("the limit has been reached") : caller.Flush(ctx);
  };
  const absl::Status read = runtime.ReadLog(ctx, id, request.query, sink);
  return room == 0 ? absl::OkStatus() : read;
}

}  // namespace keelson::node
