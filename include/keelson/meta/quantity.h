// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <compare>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/meta/v1/scalars.pb.h"

namespace keelson {

// An amount such as "250m", "1.5Gi" or "12e6": an exact decimal number, with at most nine places,
// that remembers the style it was written in. Arithmetic never rounds or overflows.
class Quantity {
 public:
  enum class Format {
    kDecimalSi,        // 12M
    kBinarySi,         // 12Mi
    kDecimalExponent,  // 12e6
  };

  // Zero.
  Quantity() = default;
  explicit Quantity(std::int64_t value, Format format = Format::kDecimalSi);
  static Quantity FromMilli(std::int64_t thousandths, Format format = Format::kDecimalSi);

  // As in Kubernetes, anything finer than 1n is rounded away from zero, an amount with a binary
  // suffix is capped at 2^63-1, and surrounding space is ignored.
  //
  // BadRequest: malformed, longer than 2048 bytes, or 1e1024 or more.
  static absl::StatusOr<Quantity> Parse(std::string_view text);
  // Likewise; an empty message is zero.
  static absl::StatusOr<Quantity> From(const meta::v1::Quantity& message);

  // What Kubernetes would store: no fraction, and the largest suffix that loses nothing, so "1.5Gi"
  // is "1536Mi". Like Kubernetes, it keeps parsed text that is nearly so, such as "+1" or "1.234".
  std::string ToString() const;
  meta::v1::Quantity ToMessage() const;

  Format format() const { return format_; }
  int sign() const { return digits_.empty() ? 0 : (negative_ ? -1 : 1); }
  bool is_integer() const { return exponent_ >= 0; }

  // In units and in thousandths, rounded away from zero. Both saturate.
  std::int64_t Value() const { return Scaled(0); }
  std::int64_t MilliValue() const { return Scaled(3); }
  // Rounded away from zero to `places` decimal places.
  Quantity RoundedUp(int places) const;

  // A result has the format of its left side, unless that is zero.
  Quantity& operator+=(const Quantity& other);
  Quantity& operator-=(const Quantity& other) { return *this += -other; }
  Quantity& operator*=(std::int64_t factor);
  Quantity operator-() const;
  friend Quantity operator+(Quantity a, const Quantity& b) { return a += b; }
  friend Quantity operator-(Quantity a, const Quantity& b) { return a -= b; }
  friend Quantity operator*(Quantity a, std::int64_t factor) { return a *= factor; }

  // By amount alone: "1Ki" equals "1024".
  friend std::weak_ordering operator<=>(const Quantity& a, const Quantity& b);
  friend bool operator==(const Quantity& a, const Quantity& b) { return std::is_eq(a <=> b); }
  friend std::ostream& operator<<(std::ostream& out, const Quantity& quantity);

 private:
  void Normalize();
  std::int64_t Scaled(int places) const;
  // How many digits come before the decimal point; below one for a small fraction.
  std::int64_t Magnitude() const { return std::ssize(digits_) + exponent_; }

  // The amount is `digits_` times ten to the `exponent_`. The digits have no zero at either end,
  // so zero has none, and those of everyday amounts need no allocation.
  std::string digits_;
  std::int64_t exponent_ = 0;
  bool negative_ = false;
  Format format_ = Format::kDecimalSi;
  std::string text_;  // The parsed text, where Kubernetes keeps it.
};

}  // namespace keelson
