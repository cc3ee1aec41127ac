// SPDX-License-Identifier: Apache-2.0
//
// A Manager's checks, and the endpoints that show them and its metrics.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "keelson/controller/manager.h"
#include "keelson/http/listener.h"

namespace keelson::controller {

// The checks of one probe. Thread-safe.
class Probe {
 public:
  // `logger` gets what a check throws, which is not for whoever probes.
  explicit Probe(Logger logger) : logger_(std::move(logger)) {}

  void Add(std::string name, Manager::Check check);

  struct Selection {
    std::string only;  // Empty for all.
    std::vector<std::string> excluded;
  };
  struct Verdict {
    std::string name;
    absl::Status result;
  };
  // In the order in which they were added.
  std::vector<Verdict> Run(const Context& ctx, const Selection& selection) const;
  // As Manager::CheckReady.
  absl::Status Check(const Context& ctx) const;

 private:
  struct Named {
    std::string name;
    std::shared_ptr<const Manager::Check> check;
  };

  const Logger logger_;
  mutable std::mutex mutex_;
  std::vector<Named> checks_;
};

// The probes must outlive the listener.
absl::StatusOr<http::Listener> ServeMonitoring(const std::string& address,
                                               const ClientOptions& client, const Probe& health,
                                               const Probe& readiness);

}  // namespace keelson::controller
