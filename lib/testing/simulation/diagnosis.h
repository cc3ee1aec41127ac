// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "keelson/testing/env.h"
#include "testing/simulation/story.h"

namespace keelson::testing::simulation {

// Finds in the end of a story why it does not come to rest.
class Diagnosis {
 public:
  Diagnosis(const Story& story, std::size_t first_step, const EnvOptions& env)
      : story_(story), steps_(std::span(story.steps).subspan(first_step)), env_(env) {}

  // Empty unless two writers keep undoing each other's changes. Of the rounds within `spacing`,
  // only one counts.
  std::string Fight(absl::Duration spacing) const;
  // `work` numbers a reconcile that has not returned, or is 0.
  std::string WhatGoesOn(int work) const;

 private:
  const Story& story_;
  const std::span<const Step> steps_;
  const EnvOptions& env_;
};

}  // namespace keelson::testing::simulation
