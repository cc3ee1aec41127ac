// SPDX-License-Identifier: Apache-2.0
#include "legacy/types/amounts.h"

#include <algorithm>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/strings.h"
#include "keelson/meta/quantity.h"

namespace keelson::legacy {
namespace {

// `text` times ten to the `places`, truncated. Nothing unless it is a plain decimal that fits.
std::optional<std::int64_t> ParseScaledDecimal(std::string_view text, std::size_t places) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view whole = text.substr(0, text.find('.'));
  std::string fraction(text.substr(std::min(whole.size() + 1, text.size())));
  const std::string digits = Cat(whole, fraction);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  fraction.resize(places, '0');
  std::int64_t units = 0;
  if (!absl::SimpleAtoi(Cat(negative ? "-0" : "0", whole, fraction), &units)) return std::nullopt;
  return units;
}

// "0.25" or "2".
std::string CoresText(std::int64_t millicores) {
  const auto bits = static_cast<std::uint64_t>(millicores);
  const std::uint64_t size = millicores < 0 ? 0 - bits : bits;
  std::string text =
      absl::StrFormat("%s%d.%03d", millicores < 0 ? "-" : "", size / 1000, size % 1000);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Quantity FromUnits(std::string_view resource, std::int64_t units) {
  return resource == "cpu" ? Quantity::FromMilli(units)
                           : Quantity(units, Quantity::Format::kBinarySi);
}

}  // namespace

meta::v1::Quantity QuantityOfUnits(std::string_view resource, std::int64_t units) {
  return FromUnits(resource, units).ToMessage();
}

std::int64_t UnitsOf(const ResourceMap& resources, const std::string& resource) {
  const auto found = resources.find(resource);
  if (found == resources.end()) return 0;
  const Quantity amount = Quantity::From(found->second).value_or(Quantity());
  return resource == "cpu" ? amount.MilliValue() : amount.Value();
}

void AmountsToV1(const AmountMap& from, ResourceMap& to, const FieldPath& path, const Site& site) {
  for (const auto& [resource, amount] : from) {
    const std::string text = amount.has_text() ? amount.text() : Cat(amount.number());
    if (const auto units = ParseScaledDecimal(text, resource == "cpu" ? 3 : 0)) {
      to[resource] = QuantityOfUnits(resource, *units);
    } else {
      site.errors().Invalid(path.Key(resource), text,
                            "must be a plain decimal number, with no suffix, that fits 64 bits");
    }
  }
}

void AmountsFromV1(const ResourceMap& from, AmountMap& to, const FieldPath& path,
                   const Site& site) {
  for (const auto& [resource, quantity] : from) {
    const std::int64_t units = UnitsOf(from, resource);
    resource == "cpu" ? to[resource].set_text(CoresText(units)) : to[resource].set_number(units);
    const absl::StatusOr<Quantity> exact = Quantity::From(quantity);
    if (!exact.ok() || *exact != FromUnits(resource, units)) site.Lose(path.Key(resource));
  }
}

}  // namespace keelson::legacy
