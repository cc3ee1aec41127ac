// SPDX-License-Identifier: Apache-2.0
//
// usage: keelson-crd-types [--kind=KIND]... [--version=VERSION]... [--speed] FOLDER NAME FILE...
//
// What keelson_add_crd_types runs. It writes FOLDER/NAME.crds.proto, with a message for each served
// version of the CRDs in the files, and FOLDER/NAME.h, which gives those their C++ names. It writes
// nothing if a CRD cannot be typed.
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "base/system/files.h"
#include "crd_types/definitions.h"
#include "crd_types/messages.h"
#include "crd_types/output.h"
#include "keelson/base/status_macros.h"

namespace keelson::crd_types {
namespace {

struct Arguments {
  Choice choice;
  bool speed = false;
  std::vector<std::string> operands;
};

// False for an unknown option.
bool TakeArgument(std::string_view word, Arguments& arguments) {
  const std::string value(word.substr(word.find('=') + 1));
  if (word.starts_with("--kind=")) {
    arguments.choice.kinds.push_back(value);
  } else if (word.starts_with("--version=")) {
    arguments.choice.versions.push_back(value);
  } else if (word == "--speed") {
    arguments.speed = true;
  } else if (word.starts_with("--")) {
    return false;
  } else {
    arguments.operands.emplace_back(word);
  }
  return true;
}

absl::Status Generate(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands;
  KEELSON_ASSIGN_OR_RETURN(
      const std::vector<ServedKind> kinds,
      ReadKinds({operands.begin() + 2, operands.end()}, arguments.choice, std::cerr));
  const Types types = TypesOf(kinds);
  const std::string& name = operands[1];
  const std::string stem = Cat(operands[0], "/", name);
  KEELSON_RETURN_IF_ERROR(
      WriteFile(Cat(stem, ".crds.proto"), ProtoText(name, types, arguments.speed), 0644));
  return WriteFile(Cat(stem, ".h"), HeaderText(name, types), 0644);
}

}  // namespace
}  // namespace keelson::crd_types

int main(int argc, char** argv) {
  keelson::crd_types::Arguments arguments;
  bool understood = true;
  for (int i = 1; i < argc; ++i) understood &= keelson::crd_types::TakeArgument(argv[i], arguments);
  if (!understood || arguments.operands.size() < 3) {
    std::cerr << "usage: keelson-crd-types [--kind=KIND]... [--version=VERSION]... [--speed] "
                 "FOLDER NAME FILE...\n";
    return 2;
  }
  const absl::Status status = keelson::crd_types::Generate(arguments);
  if (!status.ok()) std::cerr << "error: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
