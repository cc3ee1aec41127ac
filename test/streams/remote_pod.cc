// SPDX-License-Identifier: Apache-2.0
//
// RemotePod behind a few of kubectl's words, so that streams.py can put both through the same
// cases.
//
//   remote-pod KUBECONFIG POD logs | attach | exec WORD... | exec-terminal WORD... | forward PORT
#include "keelson/client/remote_pod.h"

#include <iostream>
#include <iterator>

#include "keelson/base/program.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/config.h"

namespace {

using namespace keelson;

absl::StatusOr<int> Follow(const Context& ctx, const RemotePod& pod) {
  KEELSON_ASSIGN_OR_RETURN(LogStream log, pod.FollowLogs(ctx));
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(const std::optional<std::string> chunk, log.NextChunk(ctx));
    if (!chunk) return 0;
    std::cout << *chunk << std::flush;
  }
}

absl::StatusOr<int> Forward(const Context& ctx, const RemotePod& pod, int port) {
  KEELSON_ASSIGN_OR_RETURN(const PortForwarder forwarder,
                           pod.ForwardPort(static_cast<std::uint16_t>(port)));
  std::cout << "Forwarding from " << forwarder.address().ToString() << " -> " << port << std::endl;
  ctx.Sleep(absl::InfiniteDuration()).IgnoreError();
  return 0;
}

absl::StatusOr<int> Print(const Context& ctx, absl::StatusOr<ExecSession> session) {
  KEELSON_RETURN_IF_ERROR(session.status());
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(const std::optional<ExecOutput> output, session->Read(ctx));
    if (!output) break;
    (output->is_err ? std::cerr : std::cout) << output->bytes << std::flush;
  }
  KEELSON_ASSIGN_OR_RETURN(const ExecResult result, session->Wait(ctx));
  return result.exit_code;
}

absl::StatusOr<int> Run(const Context& ctx, const std::vector<std::string>& words) {
  if (words.size() < 3) return absl::InvalidArgumentError("too few arguments");
  KEELSON_ASSIGN_OR_RETURN(const ClientConfig config, LoadKubeconfig(words[0]));
  KEELSON_ASSIGN_OR_RETURN(const auto transport, Connect(config));
  const RemotePod pod(Client(transport), {"default", words[1]});
  const std::vector<std::string> rest(words.begin() + 3, words.end());
  if (words[2] == "logs") return Follow(ctx, pod);
  if (words[2] == "forward") return Forward(ctx, pod, std::stoi(rest.at(0)));
  if (words[2] == "attach") return Print(ctx, pod.Attach(ctx));
  if (words[2] == "exec-terminal") {
    return Print(ctx, pod.StartExec(ctx, rest, {.input = true, .terminal = TerminalSize{101, 33}}));
  }
  const std::string input(std::istreambuf_iterator<char>(std::cin), {});
  KEELSON_ASSIGN_OR_RETURN(const ExecResult result, pod.Exec(ctx, rest, {.input = input}));
  std::cout << result.out;
  std::cerr << result.err;
  return result.exit_code;
}

}  // namespace

int main(int argc, char** argv) {
  int exit_code = 0;
  const int failed = RunProgram([&](const Context& ctx) -> absl::Status {
    KEELSON_ASSIGN_OR_RETURN(exit_code, Run(ctx, {argv + 1, argv + argc}));
    return absl::OkStatus();
  });
  return failed != 0 ? failed : exit_code;
}
