// SPDX-License-Identifier: Apache-2.0
#include "apiserver/verbs/patch.h"

#include <string>
#include <utility>
#include <vector>

#include "apiserver/dialect.h"
#include "apiserver/replies/failure.h"
#include "apiserver/verbs/body.h"
#include "apiserver/verbs/managed_fields.h"
#include "apiserver/verbs/options.h"
#include "apiserver/verbs/writes.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/patch/patch.h"
#include "keelson/patch/scope.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/wire_wording.h"

namespace keelson::apiserver {
namespace {

absl::StatusOr<PatchType> ReadPatchType(const Exchange& exchange) {
  const std::string_view header = exchange.request.headers.Get("Content-Type");
  const std::optional<PatchType> type = PatchTypeOf(header.substr(0, header.find(';')));
  if (type && exchange.endpoint->Takes(*type)) return *type;
  std::string accepted;
  for (const PatchType each : kPatchTypes) {
    if (!exchange.endpoint->Takes(each)) continue;
    Append(accepted, accepted.empty() ? "" : ", ", MediaType(each));
  }
  const std::string message =
      Cat("the body of the request was in an unknown format - accepted media types include: ",
          accepted);
  // Kubernetes' router refuses for a built-in kind, and its handler for a custom one.
  return exchange.endpoint->has_protobuf ? RoutingError(Reason::kUnsupportedMediaType, message)
                                         : MakeError(Reason::kUnsupportedMediaType, message);
}

absl::Status BadResultError(std::string_view why) {
  FieldErrors errors;
  errors.Add({FieldError::Type::kInvalid, "patch", Cat("Invalid value: ", why)});
  return InvalidError({}, "", errors);
}

// A result that leaves out its kind or apiVersion takes the URL's.
absl::Status CheckPatchedKind(const Value& patched, const GroupVersionKind& gvk) {
  const auto check = [&](const char* key, const std::string& expected) {
    const Value& claimed = patched[key];
    if (claimed.is_null() || claimed == "" || claimed.as_string() == expected) {
      return absl::OkStatus();
    }
    return BadResultError(Cat(key, " cannot be changed from ", Quote(expected)));
  };
  KEELSON_RETURN_IF_ERROR(check("kind", gvk.kind));
  return check("apiVersion", gvk.api_version());
}

// An object that is to be pruned must name its kind, and the wrong one is a fault of the object.
absl::Status RequirePatchedKind(const Value& patched, const GroupVersionKind& gvk) {
  const std::string& claimed = patched["kind"].as_string();
  if (claimed == gvk.kind) return absl::OkStatus();
  if (claimed.empty()) return BadResultError("Object 'Kind' is missing in the result");
  FieldErrors errors;
  errors.Invalid("kind", claimed, Cat("must be ", gvk.kind));
  return InvalidError({gvk.group, claimed}, patched["metadata"]["name"].as_string(), errors);
}

void FindUnknownOperationFields(const Value& patch, std::vector<std::string>& paths) {
  const Value::Array& operations = patch.as_array();
  for (std::size_t i = 0; i < operations.size(); ++i) {
    for (const auto& [key, value] : operations[i].as_map()) {
      if (key == "op" || key == "path" || key == "from" || key == "value") continue;
      if (paths.size() == kMaxFieldComplaints) return;
      paths.push_back(Cat("[", i, "].", Abbreviate(key)));
    }
  }
}

// `report` is null, or takes what is amiss in the patch itself.
absl::StatusOr<Value> ReadPatch(const Exchange& exchange, PatchType type, DecodeReport* report) {
  absl::StatusOr<Value> patch = ParseJson(
      exchange.request.body, {.duplicates = report ? &report->duplicate_fields : nullptr});
  if (!patch.ok()) return BadRequestError(Cat("error decoding patch: ", patch.status().message()));
  if (type == PatchType::kMerge && !patch->is_map()) {
    return BadRequestError("error decoding patch: a merge patch is an object");
  }
  if (report != nullptr) FindUnknownOperationFields(*patch, report->unknown_fields);
  Respell(exchange.endpoint->route, *patch);
  return patch;
}

absl::StatusOr<Value> PatchWireForm(const Exchange& exchange, const Object& object, PatchType type,
                                    const Value& patch) {
  const rest::Route& route = exchange.endpoint->route;
  absl::StatusOr<Value> patched = PatchedValue(object, type, patch);
  // What a JSON patch adds has no place in the kind until it has been applied.
  if (patched.ok()) {
    Respell(route, *patched);
    KEELSON_RETURN_IF_ERROR(BodyLimitsOf(exchange).Check(*patched, route.wire_kind(), &object));
  }
  if (!IsInvalid(patched.status())) return patched;
  return RoutingError(Reason::kInvalid,
                      Cat("the server rejected our request due to an error in our request: ",
                          patched.status().message()));
}

absl::StatusOr<Object> PatchObject(const Exchange& exchange, PatchType type,
                                   FieldValidation validation, const Object& current) {
  const Kind& kind = exchange.endpoint->route.wire_kind();
  DecodeReport report;
  DecodeReport* wanted = validation == FieldValidation::kIgnore ? nullptr : &report;
  KEELSON_ASSIGN_OR_RETURN(const Value patch, ReadPatch(exchange, type, wanted));
  Object view;
  if (exchange.endpoint->is_view) {
    KEELSON_ASSIGN_OR_RETURN(
        view, exchange.endpoint->converter.Convert(exchange.call.ctx, current, kind.gvk));
  }
  const Excerpt scope = ScopeOfPatch(exchange.endpoint->is_view ? view : current, type, patch);
  KEELSON_ASSIGN_OR_RETURN(const Value patched, PatchWireForm(exchange, scope.part(), type, patch));
  if (exchange.endpoint->route.needs_named_kind())
    KEELSON_RETURN_IF_ERROR(RequirePatchedKind(patched, kind.gvk));
  if (type != PatchType::kStrategic) KEELSON_RETURN_IF_ERROR(CheckPatchedKind(patched, kind.gvk));
  absl::StatusOr<Object> object =
      Pruned(exchange.endpoint->route, FromValue(patched, kind, wanted), wanted);
  const absl::Status fault =
      object.ok() ? ComplainOfFields(exchange, validation, report) : object.status();
  if (!fault.ok()) return BadResultError(WireWording(fault));
  KEELSON_RETURN_IF_ERROR(scope.Restore(*object));
  NoteClearedOwners(*object);
  return FromWire(exchange, *exchange.endpoint, *std::move(object), &current);
}

bool DiffersInOwnersAlone(const Object& object, const Object* current) {
  if (current == nullptr) return false;
  Object owned_alike = object;
  *owned_alike.mutable_metadata()->mutable_managed_fields() = current->metadata().managed_fields();
  return Equal(owned_alike, *current);
}

absl::StatusOr<http::Response> ServeApply(const Exchange& exchange, const WriteOptions& options) {
  DecodeReport report;
  const bool reports = options.field_validation != FieldValidation::kIgnore;
  const absl::StatusOr<Value> configuration = ParseYaml(
      exchange.request.body, {.duplicates = reports ? &report.duplicate_fields : nullptr});
  if (!configuration.ok()) {
    return BadRequestError(Cat("error decoding YAML: ", configuration.status().message()));
  }
  KEELSON_RETURN_IF_ERROR(
      BodyLimitsOf(exchange).Check(*configuration, exchange.endpoint->route.wire_kind(), nullptr));
  return UpdateWith(exchange, options, [&](const Object* current) -> absl::StatusOr<Object> {
    KEELSON_ASSIGN_OR_RETURN(Object object,
                             ServerSideApply(exchange.endpoint->route.wire_kind(), current,
                                             *configuration, ManagerOf(exchange), options.force));
    KEELSON_RETURN_IF_ERROR(ComplainOfFields(exchange, options.field_validation, report));
    // A converted object lacks its version's defaults, and an idle apply does not add them.
    if (exchange.endpoint->route.converter && DiffersInOwnersAlone(object, current)) return object;
    return FromWire(exchange, *exchange.endpoint, std::move(object), current);
  });
}

}  // namespace

absl::StatusOr<http::Response> ServePatch(const Exchange& exchange) {
  KEELSON_ASSIGN_OR_RETURN(const PatchType type, ReadPatchType(exchange));
  KEELSON_ASSIGN_OR_RETURN(const WriteOptions options, ReadPatchOptions(exchange.info.query, type));
  KEELSON_RETURN_IF_ERROR(BodyLimitsOf(exchange).CheckValues(
      exchange.request.body, options.apply ? Format::kYaml : Format::kJson));
  if (options.apply) return ServeApply(exchange, options);
  return UpdateWith(exchange, options, [&](const Object* current) -> absl::StatusOr<Object> {
    if (current == nullptr) {
      return NotFoundError(exchange.endpoint->route.resource.group_resource(), exchange.call.name);
    }
    return PatchObject(exchange, type, options.field_validation, *current);
  });
}

}  // namespace keelson::apiserver
