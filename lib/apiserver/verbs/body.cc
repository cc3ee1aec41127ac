// SPDX-License-Identifier: Apache-2.0
#include "apiserver/verbs/body.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "apiserver/dialect.h"
#include "apiserver/routing/route_table.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/wire_wording.h"

namespace keelson::apiserver {
namespace {

// `claimed` is what the body says that it is, and `gvk` what the URL takes.
absl::Status UndecodableError(const GroupVersionKind& claimed, const GroupVersionKind& gvk,
                              std::string_view why) {
  return BadRequestError(Cat(Abbreviate(claimed.kind), " in version ",
                             Quote(Abbreviate(claimed.version)), " cannot be handled as a ",
                             gvk.kind, ": ", why));
}

absl::Status UnrecognizedError(const GroupVersionKind& gvk, std::string_view why) {
  return BadRequestError(
      Cat("the object provided is unrecognized (must be of type ", gvk.kind, "): ", why));
}

absl::StatusOr<GroupVersionKind> ClaimOf(std::string_view body, Format format,
                                         const GroupVersionKind& gvk) {
  absl::StatusOr<GroupVersionKind> claimed = PeekKind(body, format);
  if (claimed.ok()) return claimed;
  return UnrecognizedError(gvk, Cat("couldn't get version/kind; ", claimed.status().message()));
}

std::string VersionMismatch(const GroupVersionKind& claimed, const GroupVersionKind& gvk) {
  return Cat("the API version in the data (", Abbreviate(claimed.api_version()),
             ") does not match the expected API version (", gvk.api_version(), ")");
}

// The parts that a body leaves out are taken from the URL.
absl::Status CheckClaimedKind(std::string_view body, Format format, const rest::Route& route) {
  const GroupVersionKind& gvk = route.wire_kind().gvk;
  KEELSON_ASSIGN_OR_RETURN(GroupVersionKind claimed, ClaimOf(body, format, gvk));
  if (claimed.kind.empty()) claimed.kind = gvk.kind;
  if ((claimed.group.empty() && claimed.version.empty()) ||
      std::ranges::count(route.body_aliases, claimed.group_version()) > 0) {
    claimed = {gvk.group, gvk.version, claimed.kind};
  }
  if (claimed == gvk) return absl::OkStatus();
  if (claimed.kind != gvk.kind) return UndecodableError(claimed, gvk, "unknown conversion");
  return UndecodableError(claimed, gvk, VersionMismatch(claimed, gvk));
}

std::vector<std::string> FieldComplaints(const DecodeReport& report) {
  std::vector<std::string> complaints;
  const auto add = [&](const char* problem, const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      if (complaints.size() == kMaxFieldComplaints) return;
      complaints.push_back(Cat(problem, " field ", Quote(path)));
    }
  };
  add("unknown", report.unknown_fields);
  add("duplicate", report.duplicate_fields);
  return complaints;
}

// Kubernetes prunes a body by the version that it names before it finds that to be the wrong one.
// A version that is not served has no fields.
void WarnOfFieldsAs(const Exchange& exchange, const Kind& kind, const std::string& version,
                    std::string_view body, Format format) {
  Kind claimed = kind;
  claimed.gvk.version = version;
  absl::StatusOr<Object> object = Decode(body, format, claimed);
  if (!object.ok() || object->TryAs<Unstructured>() == nullptr) return;
  const VersionRoutes* routes = exchange.table.FindVersion(kind.gvk.group, version);
  const auto endpoint = routes != nullptr ? routes->Find(kind.plural, "") : nullptr;
  DecodeReport report;
  if (endpoint != nullptr) {
    Pruned(endpoint->route, std::move(object), &report).IgnoreError();
  } else {
    for (const auto& member : object->As<Unstructured>().content().as_map()) {
      report.unknown_fields.push_back(Abbreviate(member.first));
    }
  }
  for (std::string& complaint : FieldComplaints(report)) exchange.call.Warn(std::move(complaint));
}

// A body that is to be pruned leaves out nothing, and another kind in it is a matter of validation.
absl::Status RequireClaimedKind(const Exchange& exchange, std::string_view body, Format format,
                                const Kind& kind, FieldValidation validation) {
  KEELSON_ASSIGN_OR_RETURN(const GroupVersionKind claimed, ClaimOf(body, format, kind.gvk));
  if (claimed == kind.gvk) return absl::OkStatus();
  if (claimed.kind.empty())
    return UnrecognizedError(kind.gvk, "Object 'Kind' is missing in the body");
  if (claimed.group_version() != kind.gvk.group_version()) {
    if (claimed.group_kind() == kind.gvk.group_kind() && validation == FieldValidation::kWarn) {
      WarnOfFieldsAs(exchange, kind, claimed.version, body, format);
    }
    return BadRequestError(VersionMismatch(claimed, kind.gvk));
  }
  FieldErrors errors;
  errors.Invalid("kind", claimed.kind, Cat("must be ", kind.gvk.kind));
  const absl::StatusOr<Object> object = Decode(body, format, kind);
  return InvalidError(claimed.group_kind(), object.ok() ? object->metadata().name() : "", errors);
}

absl::Status MatchUrl(const Exchange& exchange, ObjectMeta& metadata) {
  const rest::Call& call = exchange.call;
  KEELSON_RETURN_IF_ERROR(rest::MatchNamespace(call.namespace_, metadata));
  // What is posted to a subresource need not repeat the name.
  const bool excused = exchange.info.verb == Verb::kCreate &&
                       (metadata.name().empty() || exchange.endpoint->route.service_checks_name);
  if (call.name.empty() || metadata.name() == call.name || excused) return absl::OkStatus();
  if (metadata.name().empty()) {
    return BadRequestError(Cat("the name of the object (", Abbreviate(call.name),
                               " based on URL) was undeterminable: name must be provided"));
  }
  return BadRequestError(Cat("the name of the object (", Abbreviate(metadata.name()),
                             ") does not match the name on the URL (", Abbreviate(call.name), ")"));
}

}  // namespace

absl::StatusOr<Format> CheckedBodyFormat(const Exchange& exchange, bool protobuf) {
  KEELSON_ASSIGN_OR_RETURN(const Format format, BodyFormat(exchange.request.headers, protobuf));
  KEELSON_RETURN_IF_ERROR(BodyLimitsOf(exchange).CheckValues(exchange.request.body, format));
  return format;
}

absl::Status ComplainOfFields(const Exchange& exchange, FieldValidation validation,
                              const DecodeReport& report) {
  std::vector<std::string> complaints = FieldComplaints(report);
  if (validation == FieldValidation::kStrict && !complaints.empty()) {
    return BadRequestError(Cat("strict decoding error: ", absl::StrJoin(complaints, ", ")));
  }
  for (std::string& complaint : complaints) exchange.call.Warn(std::move(complaint));
  return absl::OkStatus();
}

absl::StatusOr<Object> Pruned(const rest::Route& route, absl::StatusOr<Object> decoded,
                              DecodeReport* report) {
  if (decoded.ok() && route.prune) KEELSON_RETURN_IF_ERROR(route.prune(*decoded, report));
  return decoded;
}

absl::StatusOr<Object> DecodeBody(const Exchange& exchange, const Endpoint& reader,
                                  Format sent_format, FieldValidation validation) {
  const rest::Route& route = reader.route;
  const Kind& kind = route.wire_kind();
  const SpelledBody spelled(route, kind, exchange.request.body, sent_format);
  const std::string_view body = spelled.bytes();
  const Format format = spelled.format();
  KEELSON_RETURN_IF_ERROR(BodyLimitsOf(exchange).CheckItems(body, format, kind));
  KEELSON_RETURN_IF_ERROR(route.needs_named_kind()
                              ? RequireClaimedKind(exchange, body, format, kind, validation)
                              : CheckClaimedKind(body, format, route));
  DecodeReport report;
  DecodeReport* wanted = validation == FieldValidation::kIgnore ? nullptr : &report;
  absl::StatusOr<Object> object = Pruned(route, Decode(body, format, kind, wanted), wanted);
  if (!object.ok()) return UndecodableError(kind.gvk, kind.gvk, WireWording(object.status()));

  const absl::Status strict = ComplainOfFields(exchange, validation, report);
  if (!strict.ok()) return UndecodableError(kind.gvk, kind.gvk, ToStd(strict.message()));
  return object;
}

absl::StatusOr<Object> FromWire(const Exchange& exchange, const Endpoint& reader, Object object,
                                const Object* current) {
  reader.scheme.Default(object);
  if (reader.is_view) {
    const rest::Route& route = reader.route;
    KEELSON_ASSIGN_OR_RETURN(object,
                             current != nullptr && route.merge
                                 ? route.merge(*current, object)
                                 : reader.converter.Convert(exchange.call.ctx, std::move(object),
                                                            route.service->kind().gvk));
    reader.scheme.Default(object);
  }
  if (ObjectMeta* metadata = object.mutable_metadata()) {
    KEELSON_RETURN_IF_ERROR(MatchUrl(exchange, *metadata));
  }
  return object;
}

}  // namespace keelson::apiserver
