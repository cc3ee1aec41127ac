// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "keelson/base/logger.h"
#include "keelson/base/thread.h"
#include "keelson/server/assembly.h"

namespace keelson {

// Whether a server's startup tasks are done, and if not, why. Thread-safe.
class Readiness {
 public:
  absl::Status Get() const;
  void Set(absl::Status status);
  absl::Status Wait(const Context& ctx) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  absl::Status status_ = absl::UnavailableError("it is starting");
};

// Runs the startup tasks, reports that they are done, and runs the background tasks. Destroying
// the thread stops and joins them all.
Thread StartTasks(std::vector<ServerTask> startup, std::vector<ServerTask> background,
                  std::shared_ptr<ApiServer> api, std::shared_ptr<Readiness> readiness,
                  Logger logger);

}  // namespace keelson
