// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "node/backoff.h"
#include "node/pods/pass.h"
#include "node/pods/pod_volumes.h"

namespace keelson::node {

// Starts one pod's sandbox and containers, and never waits for a pull or a pause. A failure becomes
// an event and a reason for waiting, and is tried again with backoff.
class PodStarter {
 public:
  // Starts whatever can be started now, and keeps the volumes current.
  void Advance(Pass& pass);

  // Says in `view` why its containers wait.
  void Explain(PodView& view) const;

  // Gives up the pulls that it waits for, and the pull lock.
  void Abandon() { claims_.clear(); }

 private:
  // A step that has failed.
  struct Obstacle {
    // Whether it is too early to try again.
    bool Holds(Pass& pass) const;
    void Raise(Pass& pass, const Backoff& backoff, std::string_view event, Waiting why);

    Waiting waiting;
    absl::Duration pause;
    absl::Time until = absl::InfinitePast();
  };
  struct Attempts {
    std::string image;  // That `obstacle` is about.
    Obstacle obstacle;
    std::optional<std::string> exited_id;  // The last run that `restart` has taken note of.
    Obstacle restart;
  };
  // By container name; the sandbox's is under "".
  using Claims = std::map<std::string, std::unique_ptr<Images::Claim>>;

  bool IsItsTurn(Pass& pass, const ContainerView& container);
  bool Prepare(Pass& pass);
  void StartSandbox(Pass& pass, Claims& held);
  void Create(Pass& pass, const ContainerView& container, Claims& held);
  void Start(Pass& pass, const std::string& name, const std::string& id);

  PodVolumes volumes_;
  bool prepared_ = false;
  Obstacle pod_obstacle_;
  std::map<std::string, Attempts> attempts_;
  Claims claims_;  // Those that are waiting.
};

}  // namespace keelson::node
