// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/runtime/json_content.h"

namespace keelson::runtime {

// Immutable, and shared by an object's copies. Each Value is a map, as JsonContent gives it.
struct KeptJson {
  static const KeptJson* Of(const Object& object) { return object.kept_.get(); }
  static void Give(Object& object, KeptJson kept);

  Value held = Value::Map();   // What the message was read from.
  Value shown = Value::Map();  // What it then wrote.
  Value unheld;                // The rest: see TakeUnheld.
  FieldErrors misfits;         // Why.
};

// Whether it has a message, and that says all.
inline bool IsMessageAlone(const Object& object) {
  return object.message() != nullptr && !object.keeps_json();
}

// As FromValue, for a kind that keeps its JSON.
absl::StatusOr<Object> ValueToKeptJson(Value value, const Kind& kind, DecodeReport* report);

// Fills in the defaults of its CRD's schema.
void DefaultKeptJson(Object& object);

// A Value rounds an integer of over 63 bits, which no write can store but a store may hold. If that
// has happened to `object`, it is read again from its `json`, and keeps only its exact message.
void UndoRounding(std::string_view json, Object& object);

}  // namespace keelson::runtime
