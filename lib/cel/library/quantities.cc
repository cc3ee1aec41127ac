// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "cel/library/library.h"
#include "cel/library/ordered.h"
#include "keelson/meta/quantity.h"

namespace keelson::cel {
namespace {

// Arithmetic on the largest quantities goes through a thousand digits.
constexpr std::uint64_t kStepsPerQuantity = 64;

struct Amount {
  static constexpr std::string_view kTypeName = "kubernetes.Quantity";

  Quantity exact;
  // Kubernetes holds a short quantity as a 64-bit count of this power of ten, and knows no other
  // to be an integer. So "1k" is one, and "1000m" and "1.5Gi" are not.
  std::optional<int> power;
  // In Kubernetes, nothing is equal to a sum or a difference: `compareTo` is the way.
  bool defies_comparison = false;

  std::weak_ordering operator<=>(const Amount& other) const { return exact <=> other.exact; }
  bool operator==(const Amount& other) const { return exact == other.exact; }
};

// How many times ten to the `power` the quantity is, if that fits.
std::optional<std::int64_t> CountOf(const Quantity& quantity, int power) {
  const Quantity unit = Quantity::Parse(Cat("1e", power)).value_or(Quantity());
  Quantity count = quantity;
  for (int i = power; i < 0; ++i) count *= 10;
  std::int64_t value = count.Value();
  for (int i = 0; i < power && value != 0; ++i) value /= 10;
  return unit * value == quantity ? std::optional(value) : std::nullopt;
}

std::optional<int> PowerAsWritten(std::string_view text) {
  const std::size_t suffix_at = std::min(text.find_first_not_of("+-.0123456789"), text.size());
  std::string_view whole = text.substr(0, std::min(text.find('.'), suffix_at));
  const int places = static_cast<int>(std::max(suffix_at, whole.size() + 1) - whole.size() - 1);
  whole.remove_prefix(std::min(whole.find_first_not_of("+-0"), whole.size()));
  const int digits = std::max(static_cast<int>(whole.size()), 1) + places;
  const std::string_view suffix = text.substr(suffix_at);
  if (suffix.ends_with('i')) {
    const auto steps = static_cast<int>(std::string_view(" KMGTPE").find(suffix[0]));
    return places == 0 && digits + 3 * steps <= 14 ? std::optional(0) : std::nullopt;
  }
  int power =
      suffix.empty() ? 0 : 3 * static_cast<int>(std::string_view("num kMGTPE").find(suffix)) - 9;
  if (suffix.size() > 1 && !absl::SimpleAtoi(ToAbsl(suffix.substr(1)), &power)) return std::nullopt;
  return digits <= 18 && power >= places - 9 && power < 1024 ? std::optional(power - places)
                                                             : std::nullopt;
}

std::optional<Amount> ParseAmount(const Invocation& in) {
  const std::string_view text = in.text(0);
  const absl::StatusOr<Quantity> quantity = Quantity::Parse(text);
  if (!in.meter.Work(kStepsPerQuantity) || !quantity.ok() ||
      std::ranges::any_of(text, absl::ascii_isspace)) {
    return std::nullopt;
  }
  return Amount{*quantity, PowerAsWritten(text)};
}

Datum MakeAmount(const Invocation& in) {
  if (std::optional<Amount> amount = ParseAmount(in)) return Box(*std::move(amount));
  return Datum::Error(
      Cat("quantities must match the regular expression of a number and a suffix such as m, Ki or "
          "e3, and ",
          Quote(Abbreviate(in.text(0))), " does not"));
}

std::optional<std::int64_t> IntegerOf(const Amount& amount) {
  return amount.power >= 0 ? CountOf(amount.exact, 0) : std::nullopt;
}

template <bool kSubtracts>
Datum Combine(const Invocation& in) {
  if (!in.meter.Work(kStepsPerQuantity)) return Stopped();
  const Amount& a = in.boxed<Amount>(0);
  const Amount b =
      in[1].kind() == Datum::Kind::kInt ? Amount{Quantity(in.integer(1)), 0} : in.boxed<Amount>(1);
  Amount sum{.exact = kSubtracts ? a.exact - b.exact : a.exact + b.exact,
             .defies_comparison = true};
  if (!a.power || !b.power) return Box(std::move(sum));
  if (a.exact.sign() == 0 || b.exact.sign() == 0) {
    sum.power = b.exact.sign() == 0 ? a.power : b.power;
  } else if (const int power = std::min(*a.power, *b.power); CountOf(sum.exact, power)) {
    sum.power = power;
  }
  return Box(std::move(sum));
}

Datum Approximately(const Invocation& in) {
  const Amount& amount = in.boxed<Amount>(0);
  in.meter.Work(kStepsPerQuantity);
  const int power = amount.power.value_or(-9);
  if (const std::optional<std::int64_t> count = CountOf(amount.exact, power)) {
    return Datum::Double(static_cast<double>(*count) * std::pow(10.0, power));
  }
  // A sum has the format of its left side, and this one needs no suffix.
  const Quantity one(amount.exact.sign(), Quantity::Format::kDecimalExponent);
  const Quantity plain = one + amount.exact - one;
  double value = 0;
  return absl::SimpleAtod(plain.ToString(), &value) ? Datum::Double(value) : NoSuchOverload();
}

}  // namespace

void AddQuantityFunctions(Library& library) {
  library.AddType("Quantity", Amount::kTypeName);
  library.Add("quantity(string) -> Quantity", MakeAmount, kScanning);
  library.Add(
      "isQuantity(string) -> bool",
      [](const Invocation& in) { return Datum::Bool(ParseAmount(in).has_value()); }, kScanning);
  // Kubernetes' documents show it with a receiver, but its servers take it only like this.
  library.Add("sign(Quantity) -> int",
              [](const Invocation& in) { return Datum::Int(in.boxed<Amount>(0).exact.sign()); });
  library.Add("Quantity.isInteger() -> bool", [](const Invocation& in) {
    return Datum::Bool(IntegerOf(in.boxed<Amount>(0)).has_value());
  });
  library.Add("Quantity.asInteger() -> int", [](const Invocation& in) {
    const std::optional<std::int64_t> value = IntegerOf(in.boxed<Amount>(0));
    return value ? Datum::Int(*value) : Failure("cannot convert value to integer");
  });
  library.Add("Quantity.asApproximateFloat() -> double", Approximately);
  for (const std::string_view other : {"Quantity", "int"}) {
    library.Add(Cat("Quantity.add(", other, ") -> Quantity"), Combine<false>);
    library.Add(Cat("Quantity.sub(", other, ") -> Quantity"), Combine<true>);
  }
  AddOrderFunctions<Amount>(library, "Quantity");
}

}  // namespace keelson::cel
