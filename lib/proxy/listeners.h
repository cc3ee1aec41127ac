// SPDX-License-Identifier: Apache-2.0
//
// Each adds a job to `loop`, on whose thread it must be called, that serves `socket`'s clients.
#pragma once

#include <cerrno>
#include <memory>
#include <utility>

#include "proxy/forwarder.h"

namespace keelson::proxy {

// The connections are spread over all loops, and outlive the job.
absl::StatusOr<Job*> ServeTcp(Loop& loop, Forwarder& forwarder, const Destination& to,
                              Descriptor socket);

// The sessions stay on this loop, and end with the job.
absl::StatusOr<Job*> ServeUdp(Loop& loop, Forwarder& forwarder, const Destination& to,
                              Descriptor socket, absl::Duration session_timeout);

// The part that the two have in common.
class Listener : public Job {
 public:
  Listener(Loop& home, Forwarder& forwarder, const Destination& to)
      : Job(home), forwarder_(forwarder), to_(to), key_(std::make_shared<PortKey>(to.key)) {}

  absl::StatusOr<Job*> Listen(Descriptor socket) {
    absl::Status opened = socket_.Open(std::move(socket), EPOLLIN);
    if (opened.ok()) return this;
    Retire();
    return opened;
  }

  void OnTime() override { OnReady(); }

 protected:
  static constexpr int kClientsPerTurn = 64;

  Forwarder& forwarder_;
  const Destination to_;
  const std::shared_ptr<const PortKey> key_;
  Watched socket_{*this};
};

}  // namespace keelson::proxy
