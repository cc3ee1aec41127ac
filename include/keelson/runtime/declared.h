// SPDX-License-Identifier: Apache-2.0
//
// The defaults and checks that a .proto file declares on its fields: see
// keelson/meta/options.proto. A Scheme applies the defaults and a Server runs the checks; these are
// for use without either. Both are thread-safe.
#pragma once

#include "google/protobuf/message.h"
#include "keelson/meta/field_error.h"

namespace keelson {

// Gives every unset field, at any depth, its declared default; protobuf's own `[default = 1]` is
// one too. A malformed default is passed over here, and is an error wherever the type is read or
// written.
void ApplyDeclaredDefaults(google::protobuf::Message& message);

// Which of a message's own fields to check.
enum class ObjectPart { kAll, kAllButStatus, kStatus };

// Runs the declared checks at any depth, but for CEL rules. `old` is of the same type, or null for
// a creation. As in Kubernetes, an integer must also fit in 63 bits, and any other number be
// finite.
void ValidateDeclared(const google::protobuf::Message& message,
                      const google::protobuf::Message* old, ObjectPart part, FieldErrors& errors);

}  // namespace keelson
