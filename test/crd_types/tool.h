// SPDX-License-Identifier: Apache-2.0
//
// Runs keelson-crd-types and protoc, whose places ctest gives in the environment.
#pragma once

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace keelson::test {

inline std::string FromCtest(const char* variable) {
  const char* value = std::getenv(variable);
  INFO("run this through ctest, which sets " << variable);
  REQUIRE(value != nullptr);
  return value;
}

inline std::string TextOfFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

struct Outcome {
  bool ok = false;
  std::string output;
};

inline Outcome RunProgram(const std::vector<std::string>& words) {
  const TempDir folder;
  std::string command;
  for (const std::string& word : words) {
    command += "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "' ";
  }
  const bool ok = std::system((command + ">'" + folder / "log" + "' 2>&1").c_str()) == 0;
  return {ok, TextOfFile(folder / "log")};
}

// Writes types.crds.proto and types.h.
inline Outcome GenerateTypes(const TempDir& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {FromCtest("KEELSON_CRD_TYPES"), folder.path(), "types"});
  return RunProgram(arguments);
}

}  // namespace keelson::test
