// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/guarded.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "client/bodies.h"
#include "client/pods/channels.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"
#include "keelson/client/remote_pod.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

enum ExecChannel : std::uint8_t {
  kExecInput = 0,
  kExecOut = 1,
  kExecErr = 2,
  kExecStatus = 3,
  kExecResize = 4,
  kExecClose = 255,  // In v5. The message is the number of the channel to close.
};

// The exit code that a node's Status reports, or its error.
absl::StatusOr<int> ExitCodeIn(std::string_view report) {
  const absl::StatusOr<Object> decoded = Decode(report, Format::kJson, KindOf<meta::v1::Status>());
  const meta::v1::Status* status = decoded.ok() ? decoded->TryAs<meta::v1::Status>() : nullptr;
  if (status == nullptr || (status->status() != "Success" && status->status() != "Failure")) {
    return absl::InternalError(Cat("the exit status is no Status: ", Quote(Abbreviate(report))));
  }
  if (status->status() == "Success") return 0;
  if (status->reason() != "NonZeroExitCode") return FromApiStatus(*status);
  for (const meta::v1::StatusCause& cause : status->details().causes()) {
    int code = 0;
    if (cause.reason() == "ExitCode" && absl::SimpleAtoi(cause.message(), &code) && code != 0) {
      return code;
    }
  }
  return absl::InternalError(Cat("the command failed, and its status has no exit code: ",
                                 Quote(Abbreviate(status->message()))));
}

// How a session ended, given what came as its status, and how its stream ended.
absl::StatusOr<int> ExecVerdict(std::string_view report, const absl::Status& stream) {
  // A server that closes with input unread resets the connection, after it has said all.
  if (!stream.ok() && !absl::IsUnavailable(stream)) return stream;
  if (!report.empty()) return ExitCodeIn(report);
  return absl::UnknownError(Cat("the command's exit status never came: ",
                                stream.ok() ? "the server closed the stream" : stream.message()));
}

}  // namespace

struct ExecSession::State {
  State(client_internal::Channels opened, const SessionOptions& options, std::size_t max_bytes)
      : channels(std::move(opened)),
        has_terminal(options.terminal.has_value()),
        max_output_bytes(max_bytes),
        input_open(options.input) {}

  // Deals with one message, and gives it if it is output. Fails only if `ctx` ends.
  absl::StatusOr<std::optional<ExecOutput>> Step(const Context& ctx) {
    auto received = channels.Receive(ctx);
    if (client_internal::IsInterruption(received.status())) return received.status();
    if (!received.ok() || !received->has_value()) {
      exit = ExecVerdict(report, received.status());
      return std::nullopt;
    }
    auto& [channel, bytes] = **received;
    if (channel == kExecOut || channel == kExecErr) {
      return ExecOutput{std::move(bytes), channel == kExecErr};
    }
    if (channel == kExecClose) return std::nullopt;
    const absl::Status kept = channel == kExecStatus
                                  ? client_internal::AppendReport(report, bytes)
                                  : client_internal::UnknownChannelError(channel);
    if (!kept.ok()) exit.emplace(kept);
    return std::nullopt;
  }

  client_internal::Channels channels;
  const bool has_terminal;
  const std::size_t max_output_bytes;
  std::atomic<bool> input_open;

  // The reader's.
  std::string report;
  std::optional<absl::StatusOr<int>> exit;
  ExecResult gathered;  // By a Wait that has not finished.
};

ExecSession::ExecSession(std::unique_ptr<State> state) : state_(std::move(state)) {}
ExecSession::ExecSession(ExecSession&& other) noexcept = default;
ExecSession& ExecSession::operator=(ExecSession&& other) noexcept = default;
ExecSession::~ExecSession() = default;

absl::StatusOr<std::optional<ExecOutput>> ExecSession::Read(const Context& ctx) {
  ExecResult& gathered = state_->gathered;
  if (!gathered.out.empty()) return ExecOutput{std::exchange(gathered.out, {}), false};
  if (!gathered.err.empty()) return ExecOutput{std::exchange(gathered.err, {}), true};
  while (!state_->exit) {
    KEELSON_ASSIGN_OR_RETURN(std::optional<ExecOutput> output, state_->Step(ctx));
    if (output) return output;
  }
  KEELSON_RETURN_IF_ERROR(state_->exit->status());
  return std::nullopt;
}

absl::StatusOr<ExecResult> ExecSession::Wait(const Context& ctx) {
  ExecResult& gathered = state_->gathered;
  while (!state_->exit) {
    if (gathered.out.size() + gathered.err.size() > state_->max_output_bytes) {
      return client_internal::OversizedReply(Cat(
          "the command's output is longer than the limit of ", state_->max_output_bytes, " bytes"));
    }
    KEELSON_ASSIGN_OR_RETURN(const std::optional<ExecOutput> output, state_->Step(ctx));
    if (output) (output->is_err ? gathered.err : gathered.out) += output->bytes;
  }
  KEELSON_ASSIGN_OR_RETURN(gathered.exit_code, *state_->exit);
  return std::exchange(gathered, {});
}

absl::Status ExecSession::Write(const Context& ctx, std::string_view bytes) {
  if (!state_->input_open) return absl::FailedPreconditionError("the session has no open input");
  return state_->channels.Send(ctx, kExecInput, bytes);
}

absl::Status ExecSession::CloseInput(const Context& ctx) {
  if (!state_->input_open) return absl::FailedPreconditionError("the session has no open input");
  if (state_->channels.protocol() != client_internal::kChannelsV5) {
    return absl::UnimplementedError(
        Cat("the server speaks ", state_->channels.protocol(), ", which cannot close the input"));
  }
  KEELSON_RETURN_IF_ERROR(
      state_->channels.Send(ctx, kExecClose, std::string(1, static_cast<char>(kExecInput))));
  state_->input_open = false;
  return absl::OkStatus();
}

absl::Status ExecSession::Resize(const Context& ctx, TerminalSize size) {
  if (!state_->has_terminal) return absl::FailedPreconditionError("the session has no terminal");
  return state_->channels.Send(ctx, kExecResize,
                               Cat(R"({"Width":)", size.columns, R"(,"Height":)", size.rows, "}"));
}

namespace {

std::string BothChannelProtocols() {
  return Cat(client_internal::kChannelsV5, ", ", client_internal::kChannelsV4);
}

absl::StatusOr<ExecSession> OpenSession(const Context& ctx, const Client& client,
                                        RequestBuilder request, const SessionOptions& options,
                                        std::string_view protocols) {
  if (!options.container.empty()) request.Param("container", options.container);
  if (options.input) request.Param("stdin", "true");
  request.Param("stdout", "true").Param(options.terminal ? "tty" : "stderr", "true");
  KEELSON_ASSIGN_OR_RETURN(
      auto channels, client_internal::Channels::Open(ctx, client, std::move(request), protocols));
  ExecSession session(std::make_unique<ExecSession::State>(std::move(channels), options,
                                                           client.options().max_response_bytes));
  // If the stream has ended already, Read tells how.
  if (options.terminal) session.Resize(ctx, *options.terminal).IgnoreError();
  return session;
}

absl::StatusOr<RequestBuilder> ExecRequest(const Client& client, const ObjectKey& pod,
                                           const std::vector<std::string>& command) {
  if (command.empty()) return absl::InvalidArgumentError("the command is empty");
  RequestBuilder request = client_internal::PodRequest(client, pod, "exec");
  for (const std::string& word : command) request.Param("command", word);
  return request;
}

// A command may write before it has read all, and may exit without reading it.
absl::StatusOr<ExecResult> FeedAndWait(const Context& ctx, ExecSession& session,
                                       std::string_view input) {
  Thread feeder;
  KEELSON_RETURN_IF_ERROR(Guarded([&] {
    feeder = Thread(ctx, [&session, input](const Context& own) {
      if (session.Write(own, input).ok()) session.CloseInput(own).IgnoreError();
    });
  }));
  return session.Wait(ctx);
}

}  // namespace

absl::StatusOr<ExecResult> RemotePod::Exec(const Context& ctx,
                                           const std::vector<std::string>& command,
                                           const ExecOptions& options) const {
  if (options.input.empty()) {
    KEELSON_ASSIGN_OR_RETURN(ExecSession session,
                             StartExec(ctx, command, {.container = options.container}));
    return session.Wait(ctx);
  }
  KEELSON_ASSIGN_OR_RETURN(RequestBuilder request, ExecRequest(client_, pod_, command));
  absl::StatusOr<ExecSession> session =
      OpenSession(ctx, client_, std::move(request), {.container = options.container, .input = true},
                  client_internal::kChannelsV5);
  if (session.ok()) return FeedAndWait(ctx, *session, options.input);
  // A node that lacks the protocol refuses with a bare 403.
  return Explained(Cat("cannot exec with input, over ", client_internal::kChannelsV5),
                   session.status());
}

absl::StatusOr<ExecSession> RemotePod::StartExec(const Context& ctx,
                                                 const std::vector<std::string>& command,
                                                 const SessionOptions& options) const {
  KEELSON_ASSIGN_OR_RETURN(RequestBuilder request, ExecRequest(client_, pod_, command));
  return OpenSession(ctx, client_, std::move(request), options, BothChannelProtocols());
}

absl::StatusOr<ExecSession> RemotePod::Attach(const Context& ctx,
                                              const SessionOptions& options) const {
  return OpenSession(ctx, client_, client_internal::PodRequest(client_, pod_, "attach"), options,
                     BothChannelProtocols());
}

}  // namespace keelson
