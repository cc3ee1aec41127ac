// SPDX-License-Identifier: Apache-2.0
#include "apiserver/body.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "apiserver/dialect.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "rest/namespace.h"

namespace keelson::apiserver {
namespace {

absl::Status UndecodableError(const GroupVersionKind& gvk, std::string_view why) {
  return BadRequestError(Cat("the body cannot be handled as a ", gvk.kind, ": ", why));
}

// The parts that a body leaves out are taken from the URL.
absl::Status CheckClaimedKind(std::string_view body, Format format, const rest::Route& route) {
  const GroupVersionKind& gvk = route.wire_kind().gvk;
  const absl::StatusOr<GroupVersionKind> claimed = PeekKind(body, format);
  if (!claimed.ok()) return UndecodableError(gvk, ToStd(claimed.status().message()));
  if (!claimed->kind.empty() && claimed->kind != gvk.kind) {
    return UndecodableError(gvk, Cat("its kind is ", Quote(claimed->kind)));
  }
  if (std::ranges::count(route.body_aliases, claimed->group_version()) > 0) return absl::OkStatus();
  const bool has_api_version = !claimed->group.empty() || !claimed->version.empty();
  if (has_api_version && (claimed->group != gvk.group || claimed->version != gvk.version)) {
    return UndecodableError(gvk, Cat("its apiVersion is ", Quote(claimed->api_version()),
                                     ", and this URL takes ", gvk.api_version()));
  }
  return absl::OkStatus();
}

// A custom resource's body leaves out nothing, and another kind in it is a matter of validation.
absl::Status CheckCustomKind(std::string_view body, Format format, const Kind& kind) {
  const absl::StatusOr<GroupVersionKind> claimed = PeekKind(body, format);
  if (!claimed.ok()) return UndecodableError(kind.gvk, ToStd(claimed.status().message()));
  if (*claimed == kind.gvk) return absl::OkStatus();
  if (claimed->kind.empty() || claimed->group_version() != kind.gvk.group_version()) {
    return UndecodableError(kind.gvk,
                            Cat("it needs a kind, and the apiVersion ", kind.gvk.api_version()));
  }
  FieldErrors errors;
  errors.Invalid("kind", claimed->kind, Cat("must be ", kind.gvk.kind));
  const absl::StatusOr<Object> object = Decode(body, format, kind);
  return InvalidError(claimed->group_kind(), object.ok() ? object->metadata().name() : "", errors);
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

absl::Status MatchUrl(const Exchange& exchange, ObjectMeta& metadata) {
  const rest::Call& call = exchange.call;
  KEELSON_RETURN_IF_ERROR(rest::MatchNamespace(call.namespace_, metadata));
  // What is posted to a subresource need not repeat the name.
  const bool excused = exchange.info.verb == Verb::kCreate &&
                       (metadata.name().empty() || exchange.endpoint->route.service_checks_name);
  if (call.name.empty() || metadata.name() == call.name || excused) return absl::OkStatus();
  return BadRequestError(Cat("the name of the object, ", Quote(metadata.name()),
                             ", does not match the name on the URL, ", Quote(call.name)));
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
  const SpelledBody spelled(reader.dialect(), kind, exchange.request.body, sent_format);
  const std::string_view body = spelled.bytes();
  const Format format = spelled.format();
  KEELSON_RETURN_IF_ERROR(BodyLimitsOf(exchange).CheckItems(body, format, kind));
  KEELSON_RETURN_IF_ERROR(route.custom && !route.body ? CheckCustomKind(body, format, kind)
                                                      : CheckClaimedKind(body, format, route));
  DecodeReport report;
  DecodeReport* wanted = validation == FieldValidation::kIgnore ? nullptr : &report;
  absl::StatusOr<Object> object = Pruned(route, Decode(body, format, kind, wanted), wanted);
  if (!object.ok()) return UndecodableError(kind.gvk, ToStd(object.status().message()));

  const absl::Status strict = ComplainOfFields(exchange, validation, report);
  if (!strict.ok()) return UndecodableError(kind.gvk, ToStd(strict.message()));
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
