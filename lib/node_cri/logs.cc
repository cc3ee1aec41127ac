// SPDX-License-Identifier: Apache-2.0
#include "node_cri/logs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/system/open_file.h"
#include "node_cri/log_reader.h"
#include "node_cri/replies.h"

namespace keelson::cri {
namespace {

// -1 if there is no such file.
off_t LogFileSize(const std::string& path) {
  struct stat facts{};
  return ::stat(path.c_str(), &facts) == 0 ? facts.st_size : -1;
}

absl::Status MakePrivateFile(const std::string& path) {
  const std::filesystem::path directory = std::filesystem::path(path).parent_path();
  std::error_code ignored;  // What follows fails too.
  std::filesystem::create_directories(directory.parent_path(), ignored);
  if (::mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST) {
    return LastFileError("make the log directory", directory.string());
  }
  const OpenFile file(::open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  return file.ok() ? absl::OkStatus() : LastFileError("make the log", path);
}

}  // namespace

absl::Status Logs::Prepare(const Context& ctx, const std::string& id) {
  KEELSON_ASSIGN_OR_RETURN(const std::string path, PathOf(ctx, id));
  return path.empty() ? absl::OkStatus() : MakePrivateFile(path);
}

absl::Status Logs::Remove(const Context& ctx, const std::string& id) {
  const absl::StatusOr<std::string> path = PathOf(ctx, id);
  if (!path.ok() || path->empty()) return UnlessGone(path.status());
  const std::lock_guard lock(mutex_);
  paths_.erase(id);
  for (const std::string& file : {*path, OlderLogPath(*path)}) {
    if (::unlink(file.c_str()) != 0 && errno != ENOENT) return LastFileError("remove", file);
  }
  return absl::OkStatus();
}

void Logs::Rotate(const Context& ctx, const std::vector<node::PodState>& pods) {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> running;
  for (const node::PodState& pod : pods) {
    for (const node::ContainerState& container : pod.containers) {
      if (container.phase != node::ContainerState::Phase::kRunning) continue;
      const auto known = paths_.find(container.id);
      const absl::StatusOr<std::string> path =
          known != paths_.end() ? known->second : PathOf(ctx, container.id);
      if (!path.ok()) continue;
      running[container.id] = *path;
      if (path->empty()) continue;
      // An earlier process may have ended in the middle of a rotation.
      if (known == paths_.end() && LogFileSize(*path) <= 0 &&
          LogFileSize(OlderLogPath(*path)) > 0) {
        Reopen(ctx, container.id, *path).IgnoreError();
      }
      RotateOne(ctx, container.id, *path);
    }
  }
  paths_ = std::move(running);
}

absl::Status Logs::Read(const Context& ctx, const std::string& id, const node::LogQuery& query,
                        const node::LogSink& sink) {
  KEELSON_ASSIGN_OR_RETURN(const std::string path, PathOf(ctx, id));
  if (path.empty()) {
    return absl::FailedPreconditionError("the container was started with no log directory");
  }
  return ReadLogFiles(ctx, path, query, sink, [&]() -> absl::StatusOr<bool> {
    const absl::StatusOr<ContainerReply> reply = AskAbout(ctx, id);
    KEELSON_RETURN_IF_ERROR(UnlessGone(reply.status()));
    node::ContainerState state;
    if (reply.ok()) AddFacts(reply->facts(), state);
    return state.phase == node::ContainerState::Phase::kRunning;
  });
}

absl::StatusOr<ContainerReply> Logs::AskAbout(const Context& ctx, const std::string& id) {
  return calls_.Ask<ContainerReply>(ctx, KEELSON_CRI_RUNTIME("ContainerStatus"), IdMessage(id));
}

absl::StatusOr<std::string> Logs::PathOf(const Context& ctx, const std::string& id) {
  KEELSON_ASSIGN_OR_RETURN(const ContainerReply reply, AskAbout(ctx, id));
  return reply.facts().log_path();
}

absl::Status Logs::Reopen(const Context& ctx, const std::string& id, const std::string& path) {
  KEELSON_RETURN_IF_ERROR(MakePrivateFile(path));
  return calls_.Ask(ctx, KEELSON_CRI_RUNTIME("ReopenContainerLog"), IdMessage(id)).status();
}

void Logs::RotateOne(const Context& ctx, const std::string& id, const std::string& path) {
  const std::string older = OlderLogPath(path);
  if (LogFileSize(path) < options_.log_file_bytes || ::rename(path.c_str(), older.c_str()) != 0) {
    return;
  }
  // The runtime writes on where it did, so the next round must find that file again.
  if (!Reopen(ctx, id, path).ok() && LogFileSize(path) <= 0) ::rename(older.c_str(), path.c_str());
}

}  // namespace keelson::cri
