// SPDX-License-Identifier: Apache-2.0
//
// The messages for schemas.
#pragma once

#include <string>
#include <vector>

#include "crd_types/definitions.h"

namespace keelson::crd_types {

struct MessageText {
  std::string name;
  std::string comment;  // Whole lines.
  std::string body;     // Whole lines, which go between the braces.
};

// A place in a schema that has a message. Several may have the same one.
struct Use {
  std::string cpp_namespace;
  std::vector<std::string> path;  // {"Certificate", "Spec", "IssuerRef"}.
  std::string message;
};

struct Types {
  std::vector<MessageText> messages;
  std::vector<Use> uses;
};

// Schemas whose fields have the same names, types and descriptions share a message.
Types TypesOf(const std::vector<ServedKind>& kinds);

}  // namespace keelson::crd_types
