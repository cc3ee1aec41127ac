// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/amounts.h"

namespace keelson {

Quantity AmountOf(const meta::v1::Quantity& message) {
  return Quantity::From(message).value_or(Quantity());
}

std::optional<Quantity> FindAmount(const QuantityMap& amounts, const std::string& name) {
  const auto found = amounts.find(name);
  if (found == amounts.end()) return std::nullopt;
  return AmountOf(found->second);
}

Quantity AmountIn(const QuantityMap& amounts, const std::string& name) {
  const auto found = amounts.find(name);
  return found == amounts.end() ? Quantity() : AmountOf(found->second);
}

}  // namespace keelson
