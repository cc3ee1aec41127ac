// SPDX-License-Identifier: Apache-2.0
//
// A cluster stores a custom resource's JSON as it was sent, and a message cannot: it does not tell
// `[]` from nothing or "1000m" from "1", and has no room for a value of the wrong type. So an
// object may keep its JSON beside its message. Encoding, patching and comparing it then go by that
// JSON, changed only where the message has been edited since. A copy of the message alone has none.
//
// Every function is thread-safe.
#pragma once

#include "absl/status/status.h"
#include "keelson/base/value.h"
#include "keelson/meta/field_error.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/kind.h"

namespace keelson {

// The kind, such that its objects keep their JSON, and get the defaults and the merging of its
// CRD's schema. Decoding one refuses and reports nothing outside of the metadata. A kind whose
// DefinitionOf has no versions comes back as it is.
Kind KeepingJson(Kind kind);

// Every top-level field but `apiVersion`, `kind` and `metadata`. The object is an Unstructured or
// has a message with metadata, which from then on keeps its JSON.
Value JsonContent(const Object& object);
void SetJsonContent(Object& object, Value content);

// The same JSON with no message.
Unstructured ToUnstructured(const Object& object);

// Whether it keeps no JSON, and its message has a number of over 63 bits, which a Value rounds.
bool IsOnlyExactAsMessage(const Object& object);

// The parts of the kept JSON that the message cannot hold, and so lacks.
const FieldErrors& MisfitsOf(const Object& object);

// A store may hold a Timestamp, a Duration, a wrapper or a ListValue as the object of its protobuf
// fields, which its CRD's schema refuses. This gives each its usual form.
void RespellKeptJson(Object& object);

// Removes from the kept JSON, if there is any, what its CRD's schema does not know, and names that
// in `report`, which may be null.
absl::Status PruneKeptJson(Object& object, DecodeReport* report);

}  // namespace keelson
