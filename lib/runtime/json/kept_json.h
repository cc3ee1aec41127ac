// SPDX-License-Identifier: Apache-2.0
//
// What a message of a `lossless` file keeps of the JSON that it was read from, where its fields
// cannot hold that. Each record is an unknown field of the message that it is about, so it goes
// with that message when that is copied, moved in a list or removed.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "keelson/base/value.h"
#include "runtime/json/json_scalars.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// Only the root of what is read or written counts. Under any other, records mean nothing.
bool IsLossless(const MessagePlan& root);
// False for what a server reads into a type of its own, and writes anew.
bool KeepsJsonInside(const MessagePlan& plan);
bool IsOpenEnded(const MessagePlan& plan);

// These append a record to the fields of the message that is open in `out`.
//
// A member that is written for as long as no field gives one of that name.
void KeepMember(std::string& out, std::string_view key, std::string_view json);
// Likewise, of a scalar.
void KeepMember(std::string& out, std::string_view key, const JsonToken& token);
// An integer that a field of doubles has rounded. `item` is its index or key, if it has one.
void KeepInteger(std::string& out, const FieldPlan& field, std::string_view item,
                 std::string_view digits);
// The scalar that the fields from `start` on were read from, unless they would be written just so.
void KeepSpelling(std::string& out, std::size_t start, const MessagePlan& plan,
                  const JsonToken& token);

// For a scalar that a CRD's schema allows and the form refuses: appends the nearest fields that
// there are. False for any other.
bool AppendStandIn(std::string& out, Form form, const JsonToken& token);

bool HasKeptMember(const Message& message, std::string_view key);

// Completes `json`, which was written from the declared fields in `bytes`.
void RestoreKeptJson(const MessagePlan& plan, std::string_view bytes, Value& json);

}  // namespace keelson::runtime
