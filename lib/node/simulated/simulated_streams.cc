// SPDX-License-Identifier: Apache-2.0
//
// A simulated container's log, commands and ports.
#include <algorithm>
#include <utility>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"
#include "node/simulated/simulated_state.h"

namespace keelson::node {
namespace {

constexpr std::size_t kMaxScriptedRequestHead = 1 << 20;
constexpr int kKilledExitCode = 137;

absl::Status AwaitRequestHead(const Context& ctx, http::Duplex& caller) {
  std::string head;
  while (head.size() < kMaxScriptedRequestHead && head.find("\r\n\r\n") == std::string::npos &&
         head.find("\n\n") == std::string::npos) {
    KEELSON_ASSIGN_OR_RETURN(const bool more, caller.Read(ctx, head));
    if (!more) break;
  }
  return absl::OkStatus();
}

absl::Status PourLines(const std::vector<SimulatedLog::Line>& lines, absl::Time since,
                       const LogSink& sink) {
  for (const SimulatedLog::Line& line : lines) {
    if (line.time >= since) KEELSON_RETURN_IF_ERROR(sink(line.time, line.text));
  }
  return absl::OkStatus();
}

std::uint64_t StartOfTail(const SimulatedLog& log, std::optional<std::int64_t> tail) {
  if (!tail || *tail < 0) return 0;
  return log.end() - std::min(log.end(), static_cast<std::uint64_t>(*tail));
}

}  // namespace

ProcessScript Prints(std::string output, int exit_code, std::string errors) {
  return [out = std::move(output), exit_code, err = std::move(errors)](
             const Context& ctx, const SimulatedProcess& process) -> absl::StatusOr<int> {
    if (!out.empty()) KEELSON_RETURN_IF_ERROR(process.streams.Write(ctx, out));
    if (!err.empty()) KEELSON_RETURN_IF_ERROR(process.streams.WriteError(ctx, err));
    return exit_code;
  };
}

PortScript Replies(std::string reply) {
  return [bytes = std::move(reply)](const Context& ctx, const ObjectKey& /*pod*/,
                                    http::Duplex& caller) -> absl::Status {
    // A client of HTTP may drop a connection on which a response comes unasked.
    if (bytes.starts_with("HTTP/")) KEELSON_RETURN_IF_ERROR(AwaitRequestHead(ctx, caller));
    caller.Queue(bytes);
    return caller.Flush(ctx);
  };
}

absl::Status SimulatedRuntime::State::WhileRunning(
    const Context& ctx, const std::string& id,
    const std::function<absl::Status(const Context&)>& work) {
  std::stop_source exited;
  const Thread watcher([&](const Context& own) {
    std::unique_lock lock(mutex);
    while (const SimulatedContainer* container = FindRunning(id).value_or(nullptr)) {
      if (!AwaitNews(own, lock, container->ends).ok()) return;
    }
    lock.unlock();
    exited.request_stop();
  });
  absl::Status status = Guarded([&] { return work(ctx.WithStop(exited.get_token())); });
  return absl::IsCancelled(status) && exited.stop_requested() ? absl::OkStatus() : status;
}

absl::Status SimulatedRuntime::ReadLog(const Context& ctx, const std::string& id,
                                       const LogQuery& query, const LogSink& sink) {
  KEELSON_ASSIGN_OR_RETURN(auto lock, state_->Enter());
  const SimulatedContainer* container = state_->FindContainer(id);
  if (container == nullptr) return absl::NotFoundError(Cat("there is no container ", Quote(id)));
  std::uint64_t next = StartOfTail(container->log, query.tail_lines);
  for (; container != nullptr; container = state_->FindContainer(id)) {
    const absl::Time now = state_->options.clock->Now();
    const bool started = container->starts <= now;
    if (started && next < container->log.end()) {
      const auto lines = container->log.From(std::exchange(next, container->log.end()));
      lock.unlock();
      KEELSON_RETURN_IF_ERROR(PourLines(lines, query.since, sink));
      if (!query.follow) break;
      lock.lock();
    } else if (query.follow && now < container->ends) {
      const absl::Time change =
          started ? container->ends : std::min(container->starts, container->ends);
      KEELSON_RETURN_IF_ERROR(state_->AwaitNews(ctx, lock, change));
    } else {
      break;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int> SimulatedRuntime::Exec(const Context& ctx, const std::string& id,
                                           const std::vector<std::string>& command,
                                           ProcessStreams& streams) {
  KEELSON_ASSIGN_OR_RETURN(auto lock, state_->Enter());
  KEELSON_ASSIGN_OR_RETURN(const SimulatedContainer* container, state_->FindRunning(id));
  const SimulatedPod& pod = *state_->OwnerOf(id);
  const SimulatedProcess process{pod.key(), container->config.name, command, streams};
  const SharedScript script = state_->ScriptOf(pod, container->config);
  const AnnotatedScript annotated = pod.AnnotatedFor(process.container);
  lock.unlock();
  ProcessScript canned;
  if (annotated.exec_output || annotated.exec_exit_code) {
    canned = Prints(annotated.exec_output.value_or(""), annotated.exec_exit_code.value_or(0));
  }
  const ProcessScript& run = canned ? canned : script->exec;
  if (!run) {
    return absl::FailedPreconditionError(
        Cat("the container ", Quote(process.container), " of pod ", Quote(process.pod.ToString()),
            " is simulated, and no exec is scripted for it: set ImageScript::exec, or the pod's "
            "annotation keelson/exec-output"));
  }
  int exit_code = kKilledExitCode;
  KEELSON_RETURN_IF_ERROR(state_->WhileRunning(ctx, id, [&](const Context& own) -> absl::Status {
    KEELSON_ASSIGN_OR_RETURN(exit_code, run(own, process));
    return absl::OkStatus();
  }));
  return exit_code;
}

absl::Status SimulatedRuntime::Attach(const Context& ctx, const std::string& id,
                                      ProcessStreams& streams) {
  KEELSON_ASSIGN_OR_RETURN(auto lock, state_->Enter());
  KEELSON_ASSIGN_OR_RETURN(const SimulatedContainer* container, state_->FindRunning(id));
  const SimulatedPod& pod = *state_->OwnerOf(id);
  const SimulatedProcess process{pod.key(), container->config.name, {}, streams};
  const SharedScript script = state_->ScriptOf(pod, container->config);
  lock.unlock();
  if (script->attach) {
    return state_->WhileRunning(
        ctx, id, [&](const Context& own) { return script->attach(own, process).status(); });
  }
  // Input is dropped. Left unread, it would hold up the caller's other streams.
  const Thread reader(ctx, [&streams](const Context& own) {
    for (std::string input; streams.Read(own, input).value_or(false);) input.clear();
  });
  return ReadLog(ctx, id, {.tail_lines = 0, .follow = true},
                 [&](absl::Time, std::string_view text) { return streams.Write(ctx, text); });
}

absl::Status SimulatedRuntime::ForwardPort(const Context& ctx, const std::string& sandbox_id,
                                           std::uint16_t port, http::Duplex& caller) {
  KEELSON_ASSIGN_OR_RETURN(auto lock, state_->Enter());
  const SimulatedPod* pod = state_->OwnerOf(sandbox_id);
  if (pod == nullptr || !pod->sandboxes.contains(sandbox_id)) {
    return absl::NotFoundError(Cat("there is no sandbox ", Quote(sandbox_id)));
  }
  const ObjectKey key = pod->key();
  for (const auto& [id, container] : pod->containers) {
    if (container.sandbox_id != sandbox_id || !state_->FindRunning(id).ok()) continue;
    const SharedScript script = state_->ScriptOf(*pod, container.config);
    const AnnotatedScript annotated = pod->AnnotatedFor(container.config.name);
    const PortScript canned =
        annotated.ports.contains(port) ? Replies(annotated.ports.at(port)) : PortScript();
    if (!canned && !script->ports.contains(port)) continue;
    const PortScript& serve = canned ? canned : script->ports.at(port);
    const std::string server = id;
    lock.unlock();
    return state_->WhileRunning(ctx, server,
                                [&](const Context& own) { return serve(own, key, caller); });
  }
  return absl::UnavailableError(
      Cat("connection refused: pod ", Quote(key.ToString()), " is simulated, and its port ", port,
          " is not scripted: set ImageScript::ports, or the pod's annotation keelson/port-", port));
}

}  // namespace keelson::node
