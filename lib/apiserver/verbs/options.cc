// SPDX-License-Identifier: Apache-2.0
#include "apiserver/verbs/options.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "apiserver/dialect.h"
#include "apiserver/verbs/body.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"

namespace keelson::apiserver {
namespace {

constexpr char kMatch[] = "resourceVersionMatch";
constexpr std::string_view kNotWithContinue =
    "resourceVersionMatch is forbidden when continue is provided";

absl::Status OptionsError(std::string_view kind, const FieldErrors& errors) {
  if (errors.empty()) return absl::OkStatus();
  return InvalidError({"meta.k8s.io", std::string(kind)}, "", errors);
}

void CheckOneOf(const FieldPath& path, std::string_view value,
                std::initializer_list<std::string_view> supported, FieldErrors& errors) {
  if (std::find(supported.begin(), supported.end(), value) != supported.end()) return;
  errors.NotSupported(path, value, {supported.begin(), supported.size()});
}

// Returns whether a dry run is asked for.
bool CheckDryRun(const std::vector<std::string_view>& stages, FieldErrors& errors) {
  static constexpr std::string_view kStages[] = {"All"};
  if (std::any_of(stages.begin(), stages.end(), [](auto stage) { return stage != kStages[0]; })) {
    errors.NotSupported("dryRun", Value::Array(stages.begin(), stages.end()), kStages);
  }
  return !stages.empty();
}

void CheckFieldManager(std::string_view manager, FieldErrors& errors) {
  if (manager.size() > kMaxFieldManagerSize) errors.TooLong("fieldManager", kMaxFieldManagerSize);
  if (std::any_of(manager.begin(), manager.end(), absl::ascii_iscntrl)) {
    errors.Invalid("fieldManager", manager, "invalid character: must have only printable ones");
  }
}

absl::Status CheckListQuery(const Query& query) {
  FieldErrors errors;
  const std::string_view match = query.Text(kMatch);
  if (!match.empty()) {
    const std::string_view version = query.Text("resourceVersion");
    if (version.empty()) {
      errors.Forbidden(kMatch,
                       "resourceVersionMatch is forbidden unless resourceVersion is provided");
    }
    if (!query.Text("continue").empty()) errors.Forbidden(kMatch, kNotWithContinue);
    CheckOneOf(kMatch, match, {"Exact", "NotOlderThan", ""}, errors);
    if (match == "Exact" && version == "0") {
      errors.Forbidden(kMatch,
                       R"(resourceVersionMatch "exact" is forbidden for resourceVersion "0")");
    }
  }
  if (query.Find("sendInitialEvents") != nullptr) {
    errors.Forbidden("sendInitialEvents", "sendInitialEvents is forbidden for list");
  }
  return OptionsError("ListOptions", errors);
}

absl::Status CheckWatchQuery(std::string_view match, bool has_initial_events, bool has_continue) {
  FieldErrors errors;
  if (has_initial_events && match != "NotOlderThan") {
    errors.Forbidden(kMatch,
                     "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan");
  }
  if (!match.empty()) {
    if (!has_initial_events) {
      errors.Forbidden(
          kMatch,
          "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided");
    }
    CheckOneOf(kMatch, match, {"NotOlderThan"}, errors);
    if (has_continue) errors.Forbidden(kMatch, kNotWithContinue);
  }
  return OptionsError("ListOptions", errors);
}

// A view's selector, in the names that the route's service knows.
absl::StatusOr<FieldSelector> RenameFields(const FieldSelector& fields, const rest::Route& route) {
  std::vector<FieldSelector::Requirement> requirements = fields.requirements();
  for (FieldSelector::Requirement& requirement : requirements) {
    std::string& field = requirement.field;
    if (field == "metadata.name" || field == "metadata.namespace") continue;
    const auto renamed = route.selector_fields.find(field);
    if (renamed == route.selector_fields.end()) {
      return BadRequestError(Cat("field label not supported: ", Abbreviate(field)));
    }
    field = renamed->second;
  }
  return FieldSelector(std::move(requirements));
}

// The field selector, narrowed to the name in the path if there is one.
absl::StatusOr<FieldSelector> ReadFieldSelector(const Exchange& exchange) {
  const RequestInfo& info = exchange.info;
  KEELSON_ASSIGN_OR_RETURN(FieldSelector fields, info.fields.value_or(FieldSelector()));
  if (const rest::Route& route = exchange.endpoint->route; !route.selector_fields.empty()) {
    KEELSON_ASSIGN_OR_RETURN(fields, RenameFields(fields, route));
  }
  if (!info.named) return fields;
  if (fields.empty()) return FieldSelector({{.field = "metadata.name", .value = info.access.name}});
  if (fields.RequiredValue("metadata.name") != info.access.name) {
    return BadRequestError("the fieldSelector must require the metadata.name that is in the path");
  }
  return fields;
}

absl::StatusOr<meta::v1::DeleteOptions> DeleteOptionsInBody(const Exchange& exchange) {
  const http::Request& request = exchange.request;
  KEELSON_ASSIGN_OR_RETURN(const Format format, CheckedBodyFormat(exchange, /*protobuf=*/true));
  const Kind& kind = KindOf<meta::v1::DeleteOptions>();
  const SpelledBody body(exchange.endpoint->route, kind, request.body, format);
  KEELSON_RETURN_IF_ERROR(BodyLimitsOf(exchange).CheckItems(body.bytes(), body.format(), kind));
  // Clients send it under any apiVersion.
  KEELSON_ASSIGN_OR_RETURN(const GroupVersionKind claimed, PeekKind(body.bytes(), body.format()));
  if (!claimed.kind.empty() && claimed.kind != kind.gvk.kind) {
    return BadRequestError(
        Cat("the body of a DELETE must be DeleteOptions, not ", Quote(claimed.kind)));
  }
  KEELSON_ASSIGN_OR_RETURN(Object object, Decode(body.bytes(), body.format(), kind));
  return std::move(object.As<meta::v1::DeleteOptions>());
}

absl::StatusOr<meta::v1::DeleteOptions> DeleteOptionsInQuery(const Query& query) {
  meta::v1::DeleteOptions options;
  KEELSON_ASSIGN_OR_RETURN(const auto grace, query.Integer("gracePeriodSeconds"));
  if (grace) options.set_grace_period_seconds(*grace);
  if (const auto orphan = query.Flag("orphanDependents")) options.set_orphan_dependents(*orphan);
  if (const auto* policy = query.Find("propagationPolicy")) options.set_propagation_policy(*policy);
  if (const auto* uid = query.Find("uid")) options.mutable_preconditions()->set_uid(*uid);
  if (const auto* version = query.Find("resourceVersion")) {
    options.mutable_preconditions()->set_resource_version(*version);
  }
  for (const std::string_view stage : query.All("dryRun")) options.add_dry_run(std::string(stage));
  return options;
}

}  // namespace

absl::StatusOr<absl::Duration> ReadTimeout(const Query& query, absl::Duration limit) {
  const std::string_view text = query.Text("timeout");
  if (text.empty()) return limit;
  const absl::StatusOr<absl::Duration> timeout = ParseGoDuration(text);
  if (!timeout.ok()) {
    return BadRequestError(Cat("timeout must be a duration such as 30s, not ", Quote(text)));
  }
  return *timeout > absl::ZeroDuration() ? std::min(*timeout, limit) : limit;
}

absl::StatusOr<rest::ListOptions> ReadListOptions(const Exchange& exchange) {
  using Match = rest::ListOptions::Match;
  const Query& query = exchange.info.query;
  rest::ListOptions options;
  KEELSON_ASSIGN_OR_RETURN(options.labels, LabelsInQuery(exchange.info));
  KEELSON_ASSIGN_OR_RETURN(options.fields, ReadFieldSelector(exchange));
  KEELSON_ASSIGN_OR_RETURN(const auto limit, query.Integer("limit"));
  KEELSON_RETURN_IF_ERROR(query.Integer("timeoutSeconds").status());
  KEELSON_RETURN_IF_ERROR(CheckListQuery(query));
  options.limit = std::max<std::int64_t>(limit.value_or(0), 0);
  options.resource_version = query.Text("resourceVersion");
  options.continue_token = query.Text("continue");
  if (const std::string_view match = query.Text(kMatch); !match.empty()) {
    options.match = match == "Exact" ? Match::kExact : Match::kNotOlderThan;
  }
  return options;
}

absl::StatusOr<WatchRequest> ReadWatchRequest(const Exchange& exchange) {
  const Query& query = exchange.info.query;
  WatchRequest request;
  rest::WatchOptions& options = request.options;
  KEELSON_ASSIGN_OR_RETURN(options.labels, LabelsInQuery(exchange.info));
  KEELSON_ASSIGN_OR_RETURN(options.fields, ReadFieldSelector(exchange));
  KEELSON_ASSIGN_OR_RETURN(const auto timeout, query.Integer("timeoutSeconds"));
  KEELSON_RETURN_IF_ERROR(query.Integer("limit").status());
  request.timeout_seconds = timeout.value_or(0);
  options.resource_version = query.Text("resourceVersion");
  options.bookmarks = query.Flag("allowWatchBookmarks").value_or(false);
  options.send_initial_events = query.Flag("sendInitialEvents");

  // A plain watch from the current state is short for one that asks for its initial events.
  std::string_view match = query.Text(kMatch);
  if (match.empty() && !options.send_initial_events &&
      (options.resource_version.empty() || options.resource_version == "0")) {
    options.send_initial_events = true;
    match = "NotOlderThan";
  }
  KEELSON_RETURN_IF_ERROR(CheckWatchQuery(match, options.send_initial_events.has_value(),
                                          !query.Text("continue").empty()));
  return request;
}

absl::StatusOr<WriteOptions> ReadWriteOptions(const Query& query, std::string_view kind,
                                              FieldErrors errors) {
  WriteOptions options;
  CheckFieldManager(query.Text("fieldManager"), errors);
  options.dry_run = CheckDryRun(query.All("dryRun"), errors);
  const std::string_view validation = query.Text("fieldValidation");
  CheckOneOf("fieldValidation", validation, {"", "Ignore", "Strict", "Warn"}, errors);
  KEELSON_RETURN_IF_ERROR(OptionsError(kind, errors));
  if (validation == "Ignore") options.field_validation = FieldValidation::kIgnore;
  if (validation == "Strict") options.field_validation = FieldValidation::kStrict;
  return options;
}

absl::StatusOr<WriteOptions> ReadPatchOptions(const Query& query, PatchType type) {
  FieldErrors errors;
  const std::optional<bool> force = query.Flag("force");
  if (type != PatchType::kApply) {
    if (force) errors.Forbidden("force", "may not be specified for non-apply patch");
  } else if (query.Text("fieldManager").empty()) {
    errors.Required("fieldManager", "is required for apply patch");
  }
  KEELSON_ASSIGN_OR_RETURN(WriteOptions options,
                           ReadWriteOptions(query, "PatchOptions", std::move(errors)));
  options.apply = type == PatchType::kApply;
  options.force = force.value_or(false);
  return options;
}

absl::StatusOr<rest::DeleteOptions> ReadDeleteOptions(const Exchange& exchange) {
  rest::DeleteOptions options;
  meta::v1::DeleteOptions& sent = options.request;
  KEELSON_ASSIGN_OR_RETURN(sent, exchange.request.body.empty()
                                     ? DeleteOptionsInQuery(exchange.info.query)
                                     : DeleteOptionsInBody(exchange));
  FieldErrors errors;
  if (sent.has_propagation_policy()) {
    if (sent.has_orphan_dependents()) {
      errors.Invalid("propagationPolicy", sent.propagation_policy(),
                     "orphanDependents and deletionPropagation cannot be both set");
    }
    CheckOneOf("propagationPolicy", sent.propagation_policy(),
               {"Foreground", "Background", "Orphan"}, errors);
  }
  options.dry_run = CheckDryRun(
      std::vector<std::string_view>(sent.dry_run().begin(), sent.dry_run().end()), errors);
  KEELSON_RETURN_IF_ERROR(OptionsError("DeleteOptions", errors));
  return options;
}

}  // namespace keelson::apiserver
