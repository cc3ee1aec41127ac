// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "keelson/client/client.h"
#include "keelson/storage/storage.h"

namespace keelson::controlplane {

// Lets one of the servers of a cluster do a job at a time. Thread-safe.
//
// On a store that other processes may share, they hold an election over a Lease in kube-system. A
// memory or SQLite store has no server outside this process, so there a lock is enough, which costs
// no write and which no crash leaves behind.
class Leadership {
 public:
  // `job` is the name of the Lease.
  Leadership(const std::shared_ptr<Storage>& storage, std::string key_root, std::string job);

  // Calls `work` during each turn of this server, until `ctx` ends or `work` returns by itself.
  // `transport` leads to the server.
  absl::Status Run(const Context& ctx, std::shared_ptr<http::Transport> transport,
                   const Logger& logger,
                   const std::function<absl::Status(const Context&)>& work) const;

 private:
  const Storage* local_;  // Null if the store may be shared. Only its address is used.
  std::string key_root_;
  std::string job_;
  std::string identity_;
};

}  // namespace keelson::controlplane
