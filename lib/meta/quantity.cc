// SPDX-License-Identifier: Apache-2.0
//
// The arithmetic of quantities, on strings of decimal digits.
#include "keelson/meta/quantity.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/numeric/int128.h"
#include "base/json_stream.h"
#include "base/strings.h"

namespace keelson {
namespace {

// Adds `other` times `sign` to `digits`. The sum must not be negative, nor `other` the longer.
void AddDigits(std::string& digits, std::string_view other, int sign) {
  int carry = 0;
  for (std::size_t place = 1; place <= digits.size(); ++place) {
    char& digit = digits[digits.size() - place];
    int sum = digit - '0' + carry;
    if (place <= other.size()) sum += sign * (other[other.size() - place] - '0');
    carry = sum < 0 ? -1 : sum / 10;
    digit = static_cast<char>('0' + sum - carry * 10);
  }
  if (carry > 0) digits.insert(digits.begin(), '1');
}

}  // namespace

Quantity::Quantity(std::int64_t value, Format format)
    : digits_(Cat(value)), negative_(value < 0), format_(format) {
  if (negative_) digits_.erase(0, 1);
  Normalize();
}

Quantity Quantity::FromMilli(std::int64_t thousandths, Format format) {
  Quantity quantity(thousandths, format);
  quantity.exponent_ -= 3;
  quantity.Normalize();
  return quantity;
}

void Quantity::Normalize() {
  text_.clear();
  digits_.erase(0, digits_.find_first_not_of('0'));
  for (; digits_.ends_with('0'); ++exponent_) digits_.pop_back();
  if (digits_.empty()) {
    exponent_ = 0;
    negative_ = false;
  }
}

Quantity Quantity::RoundedUp(int places) const {
  Quantity rounded = *this;
  if (digits_.empty() || exponent_ + places >= 0) return rounded;
  // The last digit is never zero, so something is always cut off.
  const std::int64_t kept = Magnitude() + places;
  rounded.digits_ = kept > 0 ? digits_.substr(0, static_cast<std::size_t>(kept)) : "0";
  rounded.exponent_ = -std::int64_t{places};
  AddDigits(rounded.digits_, "1", 1);
  rounded.Normalize();
  return rounded;
}

std::int64_t Quantity::Scaled(int places) const {
  using Limits = std::numeric_limits<std::int64_t>;
  if (digits_.empty()) return 0;
  const std::int64_t limit = negative_ ? Limits::min() : Limits::max();
  if (Magnitude() + places > Limits::digits10 + 1) return limit;
  const Quantity whole = RoundedUp(places);
  std::string text = Cat(negative_ ? "-" : "", whole.digits_);
  text.append(static_cast<std::size_t>(whole.exponent_ + places), '0');
  return ParseJsonInt(text).value_or(limit);
}

Quantity& Quantity::operator+=(const Quantity& other) {
  if (digits_.empty()) format_ = other.format_;
  const std::int64_t exponent = std::min(exponent_, other.exponent_);
  const std::int64_t magnitude = std::max(Magnitude(), other.Magnitude());
  const auto aligned = [&](const Quantity& term) {
    std::string digits(static_cast<std::size_t>(magnitude - term.Magnitude()), '0');
    digits.append(term.digits_).append(static_cast<std::size_t>(term.exponent_ - exponent), '0');
    return digits;
  };
  std::string larger = aligned(*this);
  std::string smaller = aligned(other);
  const int direction = negative_ == other.negative_ ? 1 : -1;
  if (larger < smaller) {
    larger.swap(smaller);
    negative_ = other.negative_;
  }
  AddDigits(larger, smaller, direction);
  digits_ = std::move(larger);
  exponent_ = exponent;
  Normalize();
  return *this;
}

Quantity& Quantity::operator*=(std::int64_t factor) {
  const absl::int128 size = factor < 0 ? -absl::int128(factor) : absl::int128(factor);
  absl::int128 carry = 0;
  for (auto digit = digits_.rbegin(); digit != digits_.rend(); ++digit) {
    carry += size * (*digit - '0');
    *digit = static_cast<char>('0' + static_cast<int>(carry % 10));
    carry /= 10;
  }
  digits_ = Cat(static_cast<std::uint64_t>(carry), digits_);
  negative_ = negative_ != (factor < 0);
  Normalize();
  return *this;
}

Quantity Quantity::operator-() const {
  Quantity negated = *this;
  negated.negative_ = !negative_;
  negated.Normalize();
  return negated;
}

std::weak_ordering operator<=>(const Quantity& a, const Quantity& b) {
  if (a.sign() != b.sign()) return a.sign() <=> b.sign();
  const Quantity& left = a.negative_ ? b : a;
  const Quantity& right = a.negative_ ? a : b;
  if (left.Magnitude() != right.Magnitude()) return left.Magnitude() <=> right.Magnitude();
  return left.digits_ <=> right.digits_;
}

}  // namespace keelson
