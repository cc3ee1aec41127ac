// SPDX-License-Identifier: Apache-2.0
#include "node_cri/processes.h"

#include "absl/strings/str_join.h"
#include "node_cri/streaming.h"

namespace keelson::cri {
namespace {

constexpr std::size_t kMaxCommandOutputBytes = 10 << 10;
// Beyond a probe's own time-out, for the runtime to start the command and to kill it.
constexpr absl::Duration kCommandOverhead = absl::Minutes(2);

// CRI cannot keep the errors apart from a terminal's output.
template <typename Request>
node::ProcessStreams::Opened DescribeStreams(const std::string& id,
                                             const node::ProcessStreams& streams,
                                             Request& request) {
  node::ProcessStreams::Opened opened = streams.opened();
  opened.errors &= !opened.terminal;
  opened.output |= !opened.input && !opened.errors;  // Nor can it do with none.
  request.set_id(id);
  request.set_input(opened.input);
  request.set_output(opened.output);
  request.set_errors(opened.errors);
  request.set_terminal(opened.terminal);
  return opened;
}

}  // namespace

absl::StatusOr<int> Exec(const Context& ctx, Calls& calls, const std::string& id,
                         const std::vector<std::string>& command, node::ProcessStreams& streams) {
  ExecRequest request;
  const node::ProcessStreams::Opened opened = DescribeStreams(id, streams, request);
  for (const std::string& word : command) request.add_command(word);
  KEELSON_ASSIGN_OR_RETURN(const Id url, calls.Ask(ctx, KEELSON_CRI_RUNTIME("Exec"), request));
  return StreamProcess(ctx, url.id(), opened, streams);
}

absl::Status Attach(const Context& ctx, Calls& calls, const std::string& id,
                    node::ProcessStreams& streams) {
  AttachRequest request;
  const node::ProcessStreams::Opened opened = DescribeStreams(id, streams, request);
  KEELSON_ASSIGN_OR_RETURN(const Id url, calls.Ask(ctx, KEELSON_CRI_RUNTIME("Attach"), request));
  return StreamProcess(ctx, url.id(), opened, streams).status();
}

absl::Status ForwardPort(const Context& ctx, Calls& calls, const std::string& sandbox_id,
                         std::uint16_t port, http::Duplex& caller) {
  PortForwardRequest request;
  request.set_sandbox_id(sandbox_id);
  request.add_ports(port);
  KEELSON_ASSIGN_OR_RETURN(const Id url,
                           calls.Ask(ctx, KEELSON_CRI_RUNTIME("PortForward"), request));
  return StreamPort(ctx, url.id(), port, caller);
}

absl::StatusOr<node::ProbeResult> ProbeByCommand(const Context& ctx, Calls& calls,
                                                 const std::string& id, const node::Probe& probe) {
  const absl::Duration timeout = absl::Ceil(probe.timeout, absl::Seconds(1));
  ExecSyncRequest request;
  request.set_id(id);
  for (const std::string& word : probe.command) request.add_command(word);
  request.set_timeout_seconds(absl::ToInt64Seconds(timeout));
  ExecSyncReply reply;
  const absl::Status called = calls.channel().Call(ctx.WithTimeout(timeout + kCommandOverhead),
                                                   KEELSON_CRI_RUNTIME("ExecSync"), request, reply);
  if (absl::IsDeadlineExceeded(called) && !ctx.done()) {
    return node::ProbeResult{
        .output = Cat("command timed out: ", Quote(absl::StrJoin(probe.command, " ")),
                      " timed out after ", absl::FormatDuration(timeout))};
  }
  KEELSON_RETURN_IF_ERROR(calls.Explain(called));
  return node::ProbeResult{
      .passed = reply.exit_code() == 0,
      .output = Abbreviate(reply.output() + reply.errors(), kMaxCommandOutputBytes)};
}

}  // namespace keelson::cri
