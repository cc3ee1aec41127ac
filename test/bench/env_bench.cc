// SPDX-License-Identifier: Apache-2.0
//
// Times a new Env up to its first created Pod: the first in the process, the median of those that
// follow, and a hundred that stay alive together. Its argument, if any, is the number of nodes.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/testing/env.h"

namespace {

// Returns the milliseconds that it took.
double AddEnvWithPod(std::vector<keelson::testing::Env>& envs, int nodes) {
  const auto start = std::chrono::steady_clock::now();
  envs.emplace_back(keelson::testing::EnvOptions{.nodes = nodes})
      .Create<keelson::core::v1::Pod>(
          "{metadata: {name: web}, spec: {containers: [{name: app, image: web}]}}");
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

void PrintProcessFigures() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmRSS") || line.starts_with("Threads")) std::puts(line.c_str());
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int nodes = argc > 1 ? std::stoi(argv[1]) : 0;
  std::vector<keelson::testing::Env> envs;
  std::printf("first in the process: %.2f ms\n", AddEnvWithPod(envs, nodes));
  for (const bool keep : {false, true}) {
    std::vector<double> times;
    for (envs.clear(); times.size() < 100;) {
      if (!keep) envs.clear();
      times.push_back(AddEnvWithPod(envs, nodes));
    }
    std::ranges::sort(times);
    std::printf("100 %s: median %.2f ms, slowest %.2f ms\n", keep ? "at once" : "in turn",
                times[50], times.back());
  }
  PrintProcessFigures();
}
