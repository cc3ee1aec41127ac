// SPDX-License-Identifier: Apache-2.0
//
// Quantities as objects hold them, such as `requests: {cpu: 250m}`.
#pragma once

#include <optional>
#include <string>

#include "google/protobuf/map.h"
#include "keelson/meta/quantity.h"

namespace keelson {

using QuantityMap = google::protobuf::Map<std::string, meta::v1::Quantity>;

// Zero if it is malformed, which decoding rules out.
Quantity AmountOf(const meta::v1::Quantity& message);

std::optional<Quantity> FindAmount(const QuantityMap& amounts, const std::string& name);
// Zero if there is none.
Quantity AmountIn(const QuantityMap& amounts, const std::string& name);

}  // namespace keelson
