// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "keelson/node/runtime.h"
#include "node_cri/calls.h"

namespace keelson::cri {

// The files that a runtime writes containers' output to. Thread-safe.
class Logs {
 public:
  // Both must outlive it.
  Logs(const node::CriRuntimeOptions& options, Calls& calls) : options_(options), calls_(calls) {}

  // Makes a container's file, before the runtime would, for others to read too.
  absl::Status Prepare(const Context& ctx, const std::string& id);
  absl::Status Remove(const Context& ctx, const std::string& id);

  // Renames the files that are full. `pods` are all that there are.
  void Rotate(const Context& ctx, const std::vector<node::PodState>& pods);

  absl::Status Read(const Context& ctx, const std::string& id, const node::LogQuery& query,
                    const node::LogSink& sink);

 private:
  absl::StatusOr<ContainerReply> AskAbout(const Context& ctx, const std::string& id);
  // Empty if its output is discarded.
  absl::StatusOr<std::string> PathOf(const Context& ctx, const std::string& id);
  absl::Status Reopen(const Context& ctx, const std::string& id, const std::string& path);
  void RotateOne(const Context& ctx, const std::string& id, const std::string& path);

  const node::CriRuntimeOptions& options_;
  Calls& calls_;
  std::mutex mutex_;                          // One rotation or removal at a time.
  std::map<std::string, std::string> paths_;  // By running container.
};

}  // namespace keelson::cri
