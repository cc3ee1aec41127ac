// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "base/strings.h"
#include "client/bodies.h"
#include "client/pods/channels.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/remote_pod.h"
#include "keelson/meta/time.h"

namespace keelson {
namespace {

RequestBuilder LogRequest(const Client& client, const ObjectKey& pod, const LogOptions& options) {
  RequestBuilder request = client_internal::PodRequest(client, pod, "log");
  if (!options.container.empty()) request.Param("container", options.container);
  if (options.previous) request.Param("previous", "true");
  if (options.tail_lines) request.Param("tailLines", Cat(*options.tail_lines));
  if (options.since) {
    request.Param("sinceSeconds",
                  Cat(absl::ToInt64Seconds(absl::Ceil(*options.since, absl::Seconds(1)))));
  }
  if (options.since_time) request.Param("sinceTime", FormatRfc3339(*options.since_time));
  if (options.timestamps) request.Param("timestamps", "true");
  if (options.limit_bytes) request.Param("limitBytes", Cat(*options.limit_bytes));
  return request;
}

}  // namespace

struct LogStream::State {
  std::string_view unread() const { return std::string_view(buffer).substr(taken); }

  // Adds to what is unread. False at the end, which `ending` then explains.
  bool Receive(const Context& ctx) {
    if (reply == nullptr) return false;
    buffer.erase(0, std::exchange(taken, 0));
    const absl::StatusOr<bool> more = reply->Read(ctx, buffer);
    if (more.value_or(false)) return true;
    End(more.status());
    return false;
  }

  void End(absl::Status why) {
    ending = std::move(why);
    reply.reset();
  }

  absl::StatusOr<std::optional<std::string>> TakeRest() {
    std::string rest(unread());
    taken = buffer.size();
    if (!rest.empty()) return rest;
    KEELSON_RETURN_IF_ERROR(ending);
    return std::nullopt;
  }

  std::unique_ptr<http::Reply> reply;  // Null once the stream has ended.
  std::size_t max_line_bytes;
  std::string buffer;
  std::size_t taken = 0;
  absl::Status ending;
};

LogStream::LogStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
LogStream::LogStream(LogStream&& other) noexcept = default;
LogStream& LogStream::operator=(LogStream&& other) noexcept = default;
LogStream::~LogStream() = default;

absl::StatusOr<std::optional<std::string>> LogStream::NextLine(const Context& ctx) {
  std::size_t searched = 0;
  do {
    const std::string_view unread = state_->unread();
    const std::string_view line = unread.substr(0, unread.find('\n', searched));
    if (line.size() > state_->max_line_bytes) {
      state_->End(client_internal::OversizedReply(
          Cat("a line of the log is longer than the limit of ", state_->max_line_bytes, " bytes")));
    } else if (line.size() < unread.size()) {
      state_->taken += line.size() + 1;
      return std::string(line);
    }
    searched = unread.size();
  } while (state_->Receive(ctx));
  KEELSON_RETURN_IF_ERROR(state_->ending);
  return state_->TakeRest();
}

absl::StatusOr<std::optional<std::string>> LogStream::NextChunk(const Context& ctx) {
  for (bool more = true; more && state_->unread().empty();) more = state_->Receive(ctx);
  return state_->TakeRest();
}

RemotePod::RemotePod(Client client, ObjectKey pod)
    : client_(std::move(client)), pod_(std::move(pod)) {}

absl::StatusOr<std::string> RemotePod::Logs(const Context& ctx, const LogOptions& options) const {
  KEELSON_ASSIGN_OR_RETURN(ApiReply reply, LogRequest(client_, pod_, options).Do(ctx));
  return std::move(reply.body);
}

absl::StatusOr<LogStream> RemotePod::FollowLogs(const Context& ctx,
                                                const LogOptions& options) const {
  KEELSON_ASSIGN_OR_RETURN(auto reply,
                           LogRequest(client_, pod_, options).Param("follow", "true").Open(ctx));
  return LogStream(std::make_unique<LogStream::State>(LogStream::State{
      .reply = std::move(reply), .max_line_bytes = client_.options().max_response_bytes}));
}

}  // namespace keelson
