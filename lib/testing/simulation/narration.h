// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "keelson/testing/env.h"
#include "testing/simulation/story.h"
#include "testing/simulation/written.h"

namespace keelson::testing::simulation {

// A step in words. It must not outlive its Story.
struct Line {
  enum Tone { kRoutine, kPlain, kStale, kWrite, kError, kFault };

  const Step* step = nullptr;
  Tone tone = kPlain;
  std::string text;  // Has no control character.
};

std::vector<Line> Narrate(const Story& story, const EnvOptions& env);

// Every line.
std::string FullText(const std::vector<Line>& lines);
// No more than fit on a screen or two: the faults, what the test did, and the end.
std::string ShortText(const std::vector<Line>& lines);

std::string ActorOf(std::string_view lane, std::string_view worker);
std::string DescribeWrite(const Step& step, const Written& written);
std::string TimeOf(const Step& step);
// With control characters as escapes.
std::string OnOneLine(std::string_view text);

}  // namespace keelson::testing::simulation
