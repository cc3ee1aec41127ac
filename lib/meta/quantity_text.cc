// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <ostream>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/json_stream.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/quantity.h"

namespace keelson {
namespace {

constexpr std::size_t kMaxQuantitySize = 2048;
constexpr std::int64_t kMaxQuantityMagnitude = 1024;
constexpr int kNanoPlaces = 9;

// In steps of 1000 from one billionth, and in steps of 1024 from one.
constexpr std::array<std::string_view, 10> kDecimalSuffixes = {"n", "u", "m", "",  "k",
                                                               "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> kBinarySuffixes = {"",   "Ki", "Mi", "Gi",
                                                             "Ti", "Pi", "Ei"};

struct WrittenQuantity {
  bool negative = false;
  std::string_view whole;  // With no leading zero.
  std::string_view fraction;
  Quantity::Format format = Quantity::Format::kDecimalSi;
  std::int64_t power_of_ten = 0;
  std::int64_t power_of_1024 = 0;
};

// Returns whether the sign, if there is one, is a minus.
bool TakeSign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, absl::ascii_isdigit));
  text.remove_prefix(digits.size());
  return digits;
}

bool ReadSuffix(std::string_view suffix, WrittenQuantity& written) {
  if (const auto found = std::ranges::find(kDecimalSuffixes, suffix);
      found != kDecimalSuffixes.end()) {
    written.power_of_ten = 3 * (found - kDecimalSuffixes.begin()) - kNanoPlaces;
    return true;
  }
  if (const auto found = std::ranges::find(kBinarySuffixes, suffix);
      found != kBinarySuffixes.end()) {
    written.format = Quantity::Format::kBinarySi;
    written.power_of_1024 = found - kBinarySuffixes.begin();
    return true;
  }
  if (suffix.front() != 'e' && suffix.front() != 'E') return false;
  suffix.remove_prefix(1);
  const bool negative = TakeSign(suffix);
  const std::optional<std::int64_t> exponent = ParseJsonInt(TakeDigits(suffix));
  if (!exponent || !suffix.empty()) return false;
  // Far enough out to round to 1n or be refused, and near enough not to overflow.
  const std::int64_t size = std::min<std::int64_t>(*exponent, 1'000'000);
  written.format = Quantity::Format::kDecimalExponent;
  written.power_of_ten = negative ? -size : size;
  return true;
}

// Kubernetes needs no digits: "+", "." and "Ki" are all zero.
std::optional<WrittenQuantity> SplitQuantity(std::string_view text) {
  if (text.empty()) return std::nullopt;
  WrittenQuantity written;
  written.negative = TakeSign(text);
  while (text.starts_with('0')) text.remove_prefix(1);
  written.whole = TakeDigits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    written.fraction = TakeDigits(text);
  }
  if (!ReadSuffix(text, written)) return std::nullopt;
  return written;
}

// Kubernetes does not rewrite a short number that looks canonical at a glance.
bool IsKeptAsWritten(const WrittenQuantity& written, std::string_view digits) {
  if (written.whole.empty()) return false;
  if (written.format == Quantity::Format::kBinarySi) {
    return written.fraction.empty() && std::ssize(digits) + 3 * written.power_of_1024 <= 14 &&
           ParseJsonInt(digits).value_or(0) % 8 != 0;
  }
  const std::int64_t exponent = written.power_of_ten - std::ssize(written.fraction);
  return digits.size() <= 18 && exponent >= -kNanoPlaces && exponent % 3 == 0 &&
         !digits.ends_with("000");
}

absl::Status BadQuantity(std::string_view text, std::string_view why) {
  return BadRequestError(Cat("invalid quantity ", Quote(Abbreviate(text)), ": ", why));
}

std::string BinaryText(std::int64_t value) {
  std::size_t suffix = 0;
  for (; value % 1024 == 0; value /= 1024) ++suffix;
  return Cat(value, kBinarySuffixes[suffix]);
}

}  // namespace

absl::StatusOr<Quantity> Quantity::Parse(std::string_view text) {
  if (text.size() > kMaxQuantitySize) {
    return BadQuantity(text, Cat("longer than ", kMaxQuantitySize, " bytes"));
  }
  text = ToStd(absl::StripAsciiWhitespace(ToAbsl(text)));
  const std::optional<WrittenQuantity> written = SplitQuantity(text);
  if (!written) {
    return BadQuantity(
        text,
        "quantities must match the regular expression of a number and then at most one of n, u, m, "
        "k, M, G, T, P, E, Ki, Mi, Gi, Ti, Pi, Ei or an exponent such as e3");
  }
  Quantity quantity;
  quantity.digits_ = Cat(written->whole, written->fraction);
  quantity.exponent_ = written->power_of_ten - std::ssize(written->fraction);
  quantity.negative_ = written->negative;
  quantity.format_ = written->format;
  const bool kept = IsKeptAsWritten(*written, quantity.digits_);
  quantity.Normalize();
  if (quantity.format_ == Format::kBinarySi) {
    quantity *= std::int64_t{1} << (10 * written->power_of_1024);
    if (quantity.Magnitude() > std::numeric_limits<std::int64_t>::digits10) {
      const Quantity cap(std::numeric_limits<std::int64_t>::max(), Format::kBinarySi);
      quantity = std::max(-cap, std::min(quantity, cap));
    }
    if (quantity.sign() != 0 && quantity.Magnitude() < 1) quantity.format_ = Format::kDecimalSi;
  }
  if (quantity.exponent_ < -kNanoPlaces) quantity = quantity.RoundedUp(kNanoPlaces);
  if (quantity.Magnitude() > kMaxQuantityMagnitude) {
    return BadQuantity(text, Cat("must be less than 1e", kMaxQuantityMagnitude));
  }
  if (kept) quantity.text_ = text;
  return quantity;
}

absl::StatusOr<Quantity> Quantity::From(const meta::v1::Quantity& message) {
  if (message.text().empty()) return Quantity();
  return Parse(message.text());
}

std::string Quantity::ToString() const {
  if (!text_.empty()) return text_;
  if (digits_.empty()) return "0";
  if (format_ == Format::kBinarySi && is_integer()) {
    const std::int64_t value = Value();
    if ((value >= 1024 || value <= -1024) && Quantity(value) == *this) return BinaryText(value);
  }
  const std::int64_t zeros = (exponent_ + kNanoPlaces) % 3;
  const std::int64_t exponent = exponent_ - zeros;
  std::string text = Cat(negative_ ? "-" : "", digits_);
  text.append(static_cast<std::size_t>(zeros), '0');
  // Past the last suffix Kubernetes drops the exponent, so that "1000E" is "1". Here it stays.
  const auto suffix = static_cast<std::size_t>((exponent + kNanoPlaces) / 3);
  if (format_ != Format::kDecimalExponent && suffix < kDecimalSuffixes.size()) {
    text += kDecimalSuffixes[suffix];
  } else if (exponent != 0) {
    Append(text, "e", exponent);
  }
  return text;
}

meta::v1::Quantity Quantity::ToMessage() const {
  meta::v1::Quantity message;
  message.set_text(ToString());
  return message;
}

std::ostream& operator<<(std::ostream& out, const Quantity& quantity) {
  return out << quantity.ToString();
}

}  // namespace keelson
