// SPDX-License-Identifier: Apache-2.0
//
// How the example programs read their command lines.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "absl/strings/match.h"
#include "keelson/base/program.h"
#include "keelson/base/version.h"

// Sets the flags, and returns the other arguments after the program's name. Ends the process on
// --help, --version or a bad flag.
inline std::vector<char*> ParseFlags(int argc, char** argv, const char* usage) {
  absl::SetProgramUsageMessage(usage);
  // Left alone, Abseil's --help lists only the flags of a file that is named after the program.
  absl::FlagsUsageConfig config;
  config.contains_help_flags = [](absl::string_view file) {
    return !absl::StrContains(file, "absl/flags/");
  };
  config.version_string = [] {
    return "keelson " + std::string(keelson::kKeelsonVersion) + ", for Kubernetes " +
           std::string(keelson::kKubernetesVersion) + "\n";
  };
  absl::SetFlagsUsageConfig(config);

  // Kubernetes' flags have hyphens where Abseil's have underscores. This lets both do.
  for (char* argument : std::span(argv, argc).subspan(1)) {
    if (std::strcmp(argument, "--") == 0) break;
    if (std::strncmp(argument, "--", 2) != 0) continue;
    std::replace(argument + 2, argument + std::strcspn(argument, "="), '-', '_');
  }
  const std::vector<char*> rest = absl::ParseCommandLine(argc, argv);
  return {rest.begin() + 1, rest.end()};
}

// The main() of a program that takes only flags.
inline int RunWithFlags(int argc, char** argv, const char* usage,
                        const std::function<absl::Status(const keelson::Context&)>& run) {
  const std::vector<char*> rest = ParseFlags(argc, argv, usage);
  if (rest.empty()) return keelson::RunProgram(run);
  std::cerr << "error: unexpected argument " << rest.front() << "; see --help\n";
  return 1;
}
