// SPDX-License-Identifier: Apache-2.0
#include "cel/library/pricing.h"

#include <cmath>

#include "base/utf8.h"
#include "cel/data/inside.h"
#include "cel/data/text.h"

namespace keelson::cel {
namespace {

bool IsText(const Datum& datum) {
  return datum.kind() == Datum::Kind::kString || datum.kind() == Datum::Kind::kBytes;
}

std::uint64_t ChargeForScan(Arguments arguments) { return ScanCost(SizeOf(arguments[0])); }

Estimate EstimateSearch(Operands operands) {
  const Operand& range = operands[0];
  if (range.type.parameters().empty()) return {ScanCost(range.max())};
  const Type::Kind item = range.type.parameters()[0].kind();
  const bool of_text = item == Type::Kind::kString || item == Type::Kind::kBytes;
  return {Times(range.max(), Plus(1, of_text ? ScanCost(range.item_size.max) : 0))};
}

}  // namespace

std::uint64_t Plus(std::uint64_t a, std::uint64_t b) {
  return a > kUnbounded - b ? kUnbounded : a + b;
}

std::uint64_t Times(std::uint64_t a, std::uint64_t b) {
  return b != 0 && a > kUnbounded / b ? kUnbounded : a * b;
}

std::uint64_t Scaled(std::uint64_t size, double factor) {
  const double product = std::ceil(static_cast<double>(size) * factor);
  return product >= 0x1p64 ? kUnbounded : static_cast<std::uint64_t>(product);
}

std::uint64_t SizeOf(const Datum& datum) {
  switch (datum.kind()) {
    case Datum::Kind::kString:
      return CountCharacters(datum.as_string());
    case Datum::Kind::kBytes:
      return datum.as_string().size();
    case Datum::Kind::kList:
    case Datum::Kind::kMap:
      return Inside::Size(datum);
    case Datum::Kind::kOptional:
      return Inside::Content(datum) != nullptr ? SizeOf(*Inside::Content(datum)) : 1;
    default:
      return 1;
  }
}

std::uint64_t WalkCost(const Datum& datum, Meter& meter) {
  meter.Work(1);
  if (IsText(datum)) return datum.as_string().size() / 10;
  const bool is_list = datum.kind() == Datum::Kind::kList;
  if (!is_list && datum.kind() != Datum::Kind::kMap) return 1;
  std::uint64_t cost = 0;
  for (std::size_t i = 0; i < Inside::Size(datum) && meter.running(); ++i) {
    if (!is_list) cost += WalkCost(Inside::Key(datum, i), meter);
    cost += WalkCost(is_list ? Inside::Item(datum, i) : Inside::Member(datum, i), meter);
  }
  return cost;
}

const Pricing kRewriting = {
    [](Operands operands) { return Estimate{ScanCost(operands[0].max()), operands[0].size()}; },
    ChargeForScan, true};

const Pricing kScanning = {[](Operands operands) { return Estimate{ScanCost(operands[0].max())}; },
                           ChargeForScan, true};

const Pricing kSearching = {.estimate = EstimateSearch, .walks = true};

}  // namespace keelson::cel
