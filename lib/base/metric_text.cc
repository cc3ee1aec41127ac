// SPDX-License-Identifier: Apache-2.0
#include "base/metric_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "base/utf8.h"

namespace keelson::metric_text {
namespace {

bool IsName(std::string_view name, bool allow_colons) {
  return !name.empty() && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, [&](char c) {
           return absl::ascii_isalnum(c) || c == '_' || (allow_colons && c == ':');
         });
}

void AppendEscaped(std::string& out, std::string_view text, bool in_quotes) {
  for (const char c : text) {
    if (c == '\\' || c == '\n' || (in_quotes && c == '"')) out += '\\';
    out += c == '\n' ? 'n' : c;
  }
}

// The shortest text that reads back as `value`, and a count in full.
std::string Number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  const bool whole = std::abs(value) <= 0x1p53 && value == std::trunc(value);
  const auto format = whole ? std::chars_format::fixed : std::chars_format::general;
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, format).ptr};
}

}  // namespace

absl::Status CheckFamily(std::string_view name, std::string_view help) {
  if (!IsName(name, /*allow_colons=*/true)) {
    return absl::InvalidArgumentError(
        Cat("the metric name ", Quote(name), " must match [a-zA-Z_:][a-zA-Z0-9_:]*"));
  }
  if (IsValidUtf8(help)) return absl::OkStatus();
  return absl::InvalidArgumentError(Cat("the help of the metric ", name, " is not UTF-8"));
}

absl::StatusOr<std::string> FormatLabels(const MetricLabels& labels) {
  std::string out;
  for (const auto& [name, value] : labels) {
    if (!IsName(name, /*allow_colons=*/false) || name.starts_with("__")) {
      return absl::InvalidArgumentError(
          Cat("the label name ", Quote(name),
              " must match [a-zA-Z_][a-zA-Z0-9_]*, and not start with two underscores"));
    }
    if (!IsValidUtf8(value)) {
      return absl::InvalidArgumentError(Cat("the value of the label ", name, " is not UTF-8"));
    }
    Append(out, out.empty() ? "" : ",", name, "=\"");
    AppendEscaped(out, value, /*in_quotes=*/true);
    out += '"';
  }
  return out;
}

void AppendHeading(std::string& out, std::string_view name, std::string_view help,
                   std::string_view type) {
  Append(out, "# HELP ", name, " ");
  AppendEscaped(out, help, /*in_quotes=*/false);
  Append(out, "\n# TYPE ", name, " ", type, "\n");
}

void AppendSample(std::string& out, std::string_view name, std::string_view labels, double value) {
  out += name;
  if (!labels.empty()) Append(out, "{", labels, "}");
  Append(out, " ", Number(value), "\n");
}

void AppendSamples(std::string& out, std::string_view name, std::string_view labels,
                   const Histogram& histogram) {
  const std::vector<double>& bounds = histogram.bounds();
  const std::vector<std::uint64_t> counts = histogram.counts();
  const std::string bucket = Cat(name, "_bucket{", labels, labels.empty() ? "" : ",", "le=\"");
  for (std::size_t i = 0; i < counts.size(); ++i) {
    Append(out, bucket, i < bounds.size() ? Number(bounds[i]) : "+Inf", "\"} ", counts[i], "\n");
  }
  AppendSample(out, Cat(name, "_sum"), labels, histogram.sum());
  AppendSample(out, Cat(name, "_count"), labels, static_cast<double>(counts.back()));
}

}  // namespace keelson::metric_text
