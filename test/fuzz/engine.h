// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fuzz/target.h"

namespace keelson::fuzz {

// Runs libFuzzer, with the flags and directories in `arguments`, until the process has used
// `cpu_seconds`. Returns an exit code. Fails at once in a build without libFuzzer.
int RunEngine(const Target& target, double cpu_seconds, Texts arguments);

}  // namespace keelson::fuzz
