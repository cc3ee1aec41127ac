// SPDX-License-Identifier: Apache-2.0
//
// The messages that are strings in JSON, as text and as protobuf fields.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// `form` is kTime or kMicroTime, and says what precision is kept. Nothing for an unset time.
// One outside the years that RFC 3339 can write becomes the nearest inside.
std::optional<absl::Time> ReadTime(Form form, std::string_view fields);
void AppendTimeFields(std::string& out, Form form, absl::Time time);

// BadRequest: no quantity.
absl::StatusOr<std::string> CanonicalQuantity(std::string_view text);
// The same for writers, which cannot refuse: empty text is "0", and malformed text stays.
std::string SpellQuantity(std::string_view text);
// Likewise, but one spelling for each amount.
std::string QuantityAmount(std::string_view text);

// The text of a kTimestamp or a kSeconds.
std::string SpellSecondsAndNanos(Form form, std::string_view fields);

// Appends the fields of a message that is a time, a duration or a quantity.
//
// BadRequest: `text` is not of that form.
absl::Status AppendFieldsOfText(std::string& out, Form form, std::string_view text);

}  // namespace keelson::runtime
