// SPDX-License-Identifier: Apache-2.0
#include "node/probes/probe_tally.h"

#include <algorithm>

namespace keelson::node {

ProbeTally::ProbeTally(const core::v1::Probe& spec, Probe::Purpose purpose, bool ready)
    : purpose_(purpose),
      success_threshold_(spec.success_threshold()),
      failure_threshold_(spec.failure_threshold()) {
  if (purpose != Probe::Purpose::kStartup) verdict_ = ready || purpose == Probe::Purpose::kLiveness;
}

void ProbeTally::Count(bool passed, std::int64_t tries) {
  if (tries <= 0 || closed()) return;
  if (tries >= TriesToReach(passed)) verdict_ = passed;
  streak_ = (passed == last_ ? streak_ : 0) + tries;
  last_ = passed;
}

std::int64_t ProbeTally::TriesToReach(bool passed) const {
  const std::int64_t threshold = passed ? success_threshold_ : failure_threshold_;
  return std::max<std::int64_t>(threshold - (passed == last_ ? streak_ : 0), 1);
}

bool ProbeTally::closed() const {
  if (purpose_ == Probe::Purpose::kStartup) return verdict_.has_value();
  return purpose_ == Probe::Purpose::kLiveness && verdict_ == false;
}

}  // namespace keelson::node
