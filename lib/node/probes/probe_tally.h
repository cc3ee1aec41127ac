// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/node/probe.h"

namespace keelson::node {

// From a probe's results to its verdict, by its thresholds.
class ProbeTally {
 public:
  // `ready`: the verdict that a readiness probe begins with.
  ProbeTally(const core::v1::Probe& spec, Probe::Purpose purpose, bool ready);

  // Takes note of that many results in a row. Does nothing once it is closed.
  void Count(bool passed, std::int64_t tries = 1);
  // How many more of them it takes to make that the verdict.
  std::int64_t TriesToReach(bool passed) const;

  // A startup probe has none at first.
  std::optional<bool> verdict() const { return verdict_; }
  // The container has started, or has to be restarted, so this probe is tried no more.
  bool closed() const;
  // The last result was a failure.
  bool failing() const { return streak_ > 0 && !last_; }

 private:
  const Probe::Purpose purpose_;
  const std::int32_t success_threshold_;
  const std::int32_t failure_threshold_;
  std::optional<bool> verdict_;
  bool last_ = false;
  std::int64_t streak_ = 0;
};

}  // namespace keelson::node
