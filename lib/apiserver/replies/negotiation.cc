// SPDX-License-Identifier: Apache-2.0
#include "apiserver/replies/negotiation.h"

#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "apiserver/replies/failure.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson::apiserver {
namespace {

// One entry of an Accept header, or a Content-Type.
struct MediaRange {
  std::optional<Format> format;  // Nothing for a type that is not served.
  bool wildcard = false;
  double quality = 1;
  absl::string_view as;
  absl::string_view group;
  absl::string_view version;
  absl::string_view stream;
  bool pretty = false;

  std::pair<double, bool> rank() const { return {quality, !wildcard}; }
};

void ParseMediaParameter(absl::string_view text, MediaRange& range) {
  const std::size_t equals = text.find('=');
  if (equals == absl::string_view::npos) return;
  const absl::string_view key = absl::StripAsciiWhitespace(text.substr(0, equals));
  const absl::string_view value = absl::StripAsciiWhitespace(text.substr(equals + 1));
  if (key == "as") range.as = value;
  if (key == "g") range.group = value;
  if (key == "v") range.version = value;
  if (key == "stream") range.stream = value;
  if (key == "pretty") range.pretty = value == "1";
  if (key == "q" && !absl::SimpleAtod(value, &range.quality)) range.quality = 0;
}

MediaRange ParseMediaRange(absl::string_view text) {
  MediaRange range;
  const std::size_t semicolon = text.find(';');
  const absl::string_view type = absl::StripAsciiWhitespace(text.substr(0, semicolon));
  range.wildcard = type == "*/*" || type == "application/*";
  if (range.wildcard) range.format = Format::kJson;
  for (const Format format : {Format::kJson, Format::kProtobuf, Format::kYaml}) {
    if (absl::EqualsIgnoreCase(type, ToAbsl(MediaType(format)))) range.format = format;
  }
  if (semicolon == absl::string_view::npos) return range;
  for (const absl::string_view parameter : absl::StrSplit(text.substr(semicolon + 1), ';')) {
    ParseMediaParameter(parameter, range);
  }
  return range;
}

std::optional<Shape> OfferedShape(const MediaRange& range, const Offer& offer) {
  const bool protobuf = range.format == Format::kProtobuf;
  if (range.as.empty()) {
    if (protobuf && !offer.protobuf) return std::nullopt;
    return Shape::kPlain;
  }
  if (range.group == "meta.k8s.io") {
    if (offer.table && range.as == "Table" && !protobuf &&
        (range.version == "v1" || range.version == "v1beta1")) {
      return Shape::kTable;
    }
    // Metadata has a protobuf form even when its object has none.
    if (ToStd(range.as) == offer.metadata_kind && range.version == "v1") return Shape::kMetadata;
  }
  if (offer.aggregated_discovery && range.as == "APIGroupDiscoveryList" && !protobuf &&
      range.group == "apidiscovery.k8s.io" && range.version == "v2") {
    return Shape::kAggregatedDiscovery;
  }
  return std::nullopt;
}

std::optional<Representation> Offered(const MediaRange& range, const Offer& offer) {
  if (!range.format || (range.format == Format::kYaml && !offer.yaml)) return std::nullopt;
  if (!range.stream.empty() && !(offer.stream && range.stream == "watch")) return std::nullopt;
  const std::optional<Shape> shape = OfferedShape(range, offer);
  if (!shape) return std::nullopt;
  return Representation{.format = *range.format,
                        .shape = *shape,
                        .table_version = range.version == "v1beta1" ? "v1beta1" : "v1",
                        .pretty = range.pretty};
}

std::string MediaTypeList(bool yaml, bool protobuf) {
  std::string list(MediaType(Format::kJson));
  if (yaml) Append(list, ", ", MediaType(Format::kYaml));
  if (protobuf) Append(list, ", ", MediaType(Format::kProtobuf));
  return list;
}

absl::StatusOr<Representation> BestOffered(std::string_view accept, const Offer& offer) {
  if (accept.empty()) return Representation();
  std::optional<Representation> best;
  std::pair<double, bool> best_rank;
  bool any_known = false;
  for (const absl::string_view entry : absl::StrSplit(ToAbsl(accept), ',')) {
    const MediaRange range = ParseMediaRange(entry);
    any_known = any_known || range.format.has_value();
    if (best && range.rank() <= best_rank) continue;
    if (const std::optional<Representation> offered = Offered(range, offer)) {
      best = offered;
      best_rank = range.rank();
    }
  }
  if (best) return *best;
  const std::string why = Cat("only the following media types are accepted: ",
                              MediaTypeList(offer.yaml, offer.protobuf));
  return any_known ? MakeError(Reason::kNotAcceptable, why)
                   : RoutingError(Reason::kNotAcceptable, why);
}

// Unless asked otherwise, what a person is likely to read is indented.
bool WantsPretty(const http::Headers& headers, const Query& query) {
  if (const std::string_view asked = query.Text("pretty"); !asked.empty()) {
    bool pretty = false;
    return absl::SimpleAtob(ToAbsl(asked), &pretty) && pretty;
  }
  const std::string_view agent = headers.Get("User-Agent");
  return agent.starts_with("curl") || agent.starts_with("Wget") || agent.starts_with("Mozilla");
}

}  // namespace

absl::StatusOr<Representation> Negotiate(const http::Headers& headers, const Query& query,
                                         const Offer& offer) {
  absl::StatusOr<Representation> best = BestOffered(headers.Get("Accept"), offer);
  if (best.ok()) {
    best->pretty = best->format == Format::kJson && (best->pretty || WantsPretty(headers, query));
  }
  return best;
}

absl::StatusOr<Format> BodyFormat(const http::Headers& headers, bool protobuf) {
  const std::string_view type = headers.Get("Content-Type");
  if (type.empty()) return Format::kJson;
  const MediaRange range = ParseMediaRange(ToAbsl(type));
  if (range.format && !range.wildcard && (protobuf || range.format != Format::kProtobuf)) {
    return *range.format;
  }
  return MakeError(Reason::kUnsupportedMediaType,
                   Cat("the body of the request was in an unknown format - accepted media types "
                       "include: ",
                       MediaTypeList(/*yaml=*/true, protobuf)));
}

}  // namespace keelson::apiserver
