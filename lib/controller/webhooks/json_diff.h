// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/base/value.h"

namespace keelson::webhooks {

// The operations of a JSON patch that turns `from` into `to`. An item that is put into a list, or
// taken out, is one operation, as long as the others are unchanged or have names.
Value::Array JsonPatchBetween(const Value& from, const Value& to);

}  // namespace keelson::webhooks
