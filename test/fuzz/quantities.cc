// SPDX-License-Identifier: Apache-2.0
//
// Quantities, and the other scalars that have a text form: times, durations and addresses.
#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/target.h"
#include "keelson/meta/ip.h"
#include "keelson/meta/quantity.h"
#include "keelson/meta/time.h"

namespace keelson::fuzz {
namespace {

std::optional<Quantity> CheckQuantity(std::string_view input) {
  const absl::StatusOr<Quantity> amount = Quantity::Parse(input);
  if (Refused(amount.status())) return std::nullopt;
  const std::string text = amount->ToString();
  const Quantity again = Must(Quantity::Parse(text), "a quantity reads back");
  Require(again == *amount, "a quantity reads back the same", text);
  RequireSame(text, again.ToString(), "a quantity's text is a fixed point");

  const Quantity limit(1'000'000'000'000'000);
  if (-limit < *amount && *amount < limit) {
    Require(Quantity(amount->Value()) == amount->RoundedUp(0), "Value rounds away from zero");
    Require(Quantity::FromMilli(amount->MilliValue()) == amount->RoundedUp(3),
            "MilliValue rounds away from zero");
  } else {
    Require((amount->MilliValue() < 0) == (amount->sign() < 0), "saturation keeps the sign");
  }
  return *amount;
}

void CheckOtherScalars(std::string_view input) {
  if (const absl::StatusOr<absl::Time> time = ParseRfc3339(input); !Refused(time.status())) {
    const absl::Time again =
        Must(ParseRfc3339Micro(FormatRfc3339Micro(*time)), "a time reads back");
    Require(again <= *time && *time - again < absl::Microseconds(1), "a time reads back the same");
  }
  if (const absl::StatusOr<absl::Duration> span = ParseGoDuration(input); !Refused(span.status())) {
    Require(Must(ParseGoDuration(FormatGoDuration(*span)), "a duration reads back") == *span,
            "a duration reads back the same");
  }
  if (const std::optional<IpAddress> address = IpAddress::Parse(input)) {
    Require(IpAddress::Parse(address->ToString()) == address, "an address reads back the same");
  }
  if (const std::optional<IpNetwork> network = IpNetwork::Parse(input)) {
    Require(IpNetwork::Parse(network->ToString()) == network, "a network reads back the same");
    Require(network->Contains(network->first()), "a network has its first address");
  }
}

// The input is one scalar, or two quantities with a semicolon between them.
void CheckQuantities(std::string_view input) {
  CheckOtherScalars(input);
  const std::size_t split = std::min(input.find(';'), input.size());
  const std::optional<Quantity> a = CheckQuantity(input.substr(0, split));
  if (!a || split == input.size()) return;
  const std::optional<Quantity> b = CheckQuantity(input.substr(split + 1));
  if (!b) return;
  Require(*a + *b - *b == *a && *a + *b == *b + *a, "sums are exact");
  Require(*a * 3 == *a + *a + *a, "products are exact");
  Require((*a <=> *b) == ((*a - *b).sign() <=> 0), "the order is that of the difference");
}

}  // namespace

Target QuantitiesTarget() {
  return {"quantities", CheckQuantities,
          [] {
            return Texts{"1.5Gi;250m",   "-12e6;+0.000000001",          "9223372036854775807;8Ei",
                         "1E;1E-3",      "2024-05-06T07:08:09.5+02:00", "-1h2m3.5s",
                         "192.0.2.1/24", "fd00::1:192.0.2.1",           "::ffff:0:0/96"};
          },
          [] {
            return Texts{"Ki",
                         "Mi",
                         "Ei",
                         "e1023",
                         "e-9",
                         "999999999",
                         "9223372036854775808",
                         "µs",
                         "ns",
                         "2562047h",
                         "0000-01-01T00:00:00",
                         "9999-12-31T23:59:59",
                         "::"};
          }};
}

}  // namespace keelson::fuzz
