// SPDX-License-Identifier: Apache-2.0
#include "apiserver/admission/origin.h"

#include <string>
#include <utility>

#include "apiserver/admission/blanks.h"
#include "apiserver/routing/route_table.h"
#include "apiserver/verbs/body.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/patch/apply.h"
#include "keelson/runtime/encoding.h"

namespace keelson::apiserver {
namespace {

ServedVersion VersionOf(const Endpoint& endpoint) {
  return {endpoint.route.resource.gvr(), endpoint.route.wire_kind().gvk};
}

Value WriteOptionsIn(const Query& query) {
  Value options = Value::Map();
  for (const std::string_view stage : query.All("dryRun")) {
    options.Ensure("dryRun").mutable_array().emplace_back(stage);
  }
  for (const char* name : {"fieldManager", "fieldValidation"}) {
    if (const std::string_view text = query.Text(name); !text.empty()) options.Ensure(name) = text;
  }
  return options;
}

// With the empty lists of the request's `body`. The decoder's marks would not do, since a user's
// message has none outside of its metadata.
Value ValueAsSent(const Object& object, const std::string& body) {
  Value shown = ValueAsServed(object);
  const Format format = DetectFormat(body);
  if (object.message() != nullptr && !object.keeps_json() && body.find("[]") != std::string::npos &&
      format != Format::kProtobuf) {
    RestoreEmptyLists(
        (format == Format::kJson ? ParseJson(body) : ParseYaml(body)).value_or(Value()), shown);
  }
  return shown;
}

absl::Status MisfitError(const Kind& kind, std::string_view why) {
  return InternalError(Cat("the edited object is no ", kind.gvk.kind, ": ", why));
}

// Only an object that is to be pruned must name its kind.
absl::Status CheckEditedKind(const rest::Route& route, const Value& edited) {
  const Kind& kind = route.wire_kind();
  for (const auto& [key, expected] :
       {std::pair("kind", kind.gvk.kind), std::pair("apiVersion", kind.gvk.api_version())}) {
    const Value& claimed = edited[key];
    if (claimed.is_null() ? route.needs_named_kind() : claimed.as_string() != expected) {
      return MisfitError(kind, Cat("its ", key, " was changed from ", Quote(expected)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Object> DecodeEdited(const rest::Route& route, const Value& edited) {
  DecodeReport report;
  absl::StatusOr<Object> decoded = Pruned(route, FromValue(edited, route.wire_kind()), &report);
  if (!decoded.ok()) return MisfitError(route.wire_kind(), ToStd(decoded.status().message()));
  if (auto* custom = decoded->TryAs<Unstructured>(); custom != nullptr && route.prune) {
    Value& content = custom->mutable_content();
    RestoreNulls(edited, report, content);
    // There, a null status is none.
    if (route.subresource == "status" && content.is_map() && content["status"].is_null()) {
      content.mutable_map().Erase("status");
    }
  }
  return decoded;
}

// A webhook that was built for another release may mangle the entries.
void KeepManagedFieldsSound(const rest::Call& call, const Object& before, Object& after) {
  if (HasWellFormedOwners(after.metadata())) return;
  *after.mutable_metadata()->mutable_managed_fields() = before.metadata().managed_fields();
  call.Warn(
      ".metadata.managedFields was in an invalid state after admission, and has been put back: "
      "a mutating webhook may be outdated");
}

const Endpoint* FindReadable(const RouteTable& table, const GroupVersionKind& kind) {
  const VersionRoutes* version = table.FindVersion(kind.group, kind.version);
  if (version == nullptr || !version->advertised()) return nullptr;
  for (const auto& endpoint : version->endpoints) {
    if (endpoint->route.resource.gvk.kind == kind.kind && endpoint->getter != nullptr &&
        endpoint->lister != nullptr) {
      return endpoint.get();
    }
  }
  return nullptr;
}

absl::StatusOr<std::vector<SharedObject>> GetOrList(const Endpoint& endpoint,
                                                    const rest::Call& call,
                                                    const LabelSelector& labels,
                                                    const std::string& version) {
  if (call.name.empty()) {
    KEELSON_ASSIGN_OR_RETURN(
        rest::ListResult list,
        endpoint.lister->List(call, {.labels = labels, .resource_version = version}));
    return std::move(list.items);
  }
  absl::StatusOr<SharedObject> one = endpoint.getter->Get(call, {.resource_version = version});
  if (IsNotFound(one.status())) return std::vector<SharedObject>();
  KEELSON_RETURN_IF_ERROR(one.status());
  return std::vector{*std::move(one)};
}

}  // namespace

const std::vector<const Endpoint*>& ExchangeOrigin::Peers() const {
  return exchange_.table.Equivalents(endpoint_.admission_resource, endpoint_.route.subresource);
}

ServedVersion ExchangeOrigin::requested() const {
  if (!endpoint_.advertised) {
    for (const Endpoint* peer : Peers()) {
      if (!peer->is_view) return VersionOf(*peer);
    }
  }
  return VersionOf(endpoint_);
}

std::vector<ServedVersion> ExchangeOrigin::equivalents() const {
  std::vector<ServedVersion> versions;
  for (const Endpoint* peer : Peers()) versions.push_back(VersionOf(*peer));
  if (versions.empty()) versions.push_back(VersionOf(endpoint_));
  return versions;
}

absl::StatusOr<const Endpoint*> ExchangeOrigin::EndpointOf(const ServedVersion& version) const {
  if (VersionOf(endpoint_) == version) return &endpoint_;
  for (const Endpoint* peer : Peers()) {
    if (VersionOf(*peer) == version) return peer;
  }
  return InternalError(Cat(endpoint_.Name(), " is not served as ", version.resource.ToString()));
}

Value ExchangeOrigin::options() const {
  if (operation_ == AdmissionRequest::kConnect) return {};
  Value options = deletion_ != nullptr ? ToValue(*deletion_) : WriteOptionsIn(exchange_.info.query);
  options.Ensure("apiVersion") = "meta.k8s.io/v1";
  options.Ensure("kind") = operation_ == AdmissionRequest::kCreate   ? "CreateOptions"
                           : operation_ == AdmissionRequest::kUpdate ? "UpdateOptions"
                                                                     : "DeleteOptions";
  return options;
}

absl::StatusOr<Value> ExchangeOrigin::Show(const Object& object,
                                           const ServedVersion& version) const {
  // A service may put an object of another kind than its own before admission.
  if (object.gvk() == version.kind || object.gvk() != endpoint_.route.service->kind().gvk) {
    return &object == old_ ? ValueAsServed(object) : ValueAsSent(object, exchange_.request.body);
  }
  KEELSON_ASSIGN_OR_RETURN(const Endpoint* viewer, EndpointOf(version));
  KEELSON_ASSIGN_OR_RETURN(const Object view,
                           viewer->converter.Convert(exchange_.call.ctx, object, version.kind));
  return ValueAsServed(view);
}

// The caller's uid is a precondition of the write, so an edit neither adds one nor takes one away.
absl::Status ExchangeOrigin::KeepIdentity(const Kind& kind, const ObjectMeta& before,
                                          ObjectMeta& after) const {
  FieldErrors errors;
  if (operation_ == AdmissionRequest::kUpdate && after.name() != before.name()) {
    errors.Invalid("metadata.name", after.name(), "field is immutable");
  }
  // The subresources of a custom resource ignore the metadata. Of the others, one with a body of
  // its own, such as a Scale, judges the uid itself.
  const rest::Route& route = endpoint_.route;
  const bool ignored = route.resource.is_json() && !route.subresource.empty();
  if (after.uid() != before.uid() && (ignored || !route.body)) {
    const bool counts = old_ != nullptr && !ignored;
    if (counts && !after.uid().empty() && after.uid() != old_->metadata().uid()) {
      errors.Invalid("metadata.uid", after.uid(), "field is immutable");
    }
    after.set_uid(before.uid());
  }
  return errors.empty() ? absl::OkStatus()
                        : InvalidError(kind.gvk.group_kind(), after.name(), errors);
}

absl::StatusOr<Object> ExchangeOrigin::Read(const Value& edited, const ServedVersion& version,
                                            const Object& object) const {
  KEELSON_ASSIGN_OR_RETURN(const Endpoint* reader, EndpointOf(version));
  const Kind& kind = reader->route.wire_kind();
  KEELSON_RETURN_IF_ERROR(CheckEditedKind(reader->route, edited));
  KEELSON_RETURN_IF_ERROR(BodyLimitsOf(exchange_).Check(edited, kind, &object));
  KEELSON_ASSIGN_OR_RETURN(Object decoded, DecodeEdited(reader->route, edited));
  if (ObjectMeta* metadata = decoded.mutable_metadata()) {
    KEELSON_RETURN_IF_ERROR(KeepIdentity(kind, object.metadata(), *metadata));
  }
  KEELSON_ASSIGN_OR_RETURN(Object result,
                           FromWire(exchange_, *reader, std::move(decoded), &object));
  KeepManagedFieldsSound(exchange_.call, object, result);
  if (!reader->route.converter) return result;
  // That version has a service of its own.
  const rest::Route& own = endpoint_.route;
  if (!own.needs_named_kind() || own.body || result.gvk() == object.gvk() ||
      reader->converter.is_remote()) {
    return reader->converter.Convert(exchange_.call.ctx, std::move(result), object.gvk());
  }
  // The versions differ in their schemas alone, and a conversion would drop the webhook's nulls.
  result.As<Unstructured>().set_gvk(object.gvk());
  return DecodeEdited(own, ToValue(result));
}

Decision ExchangeOrigin::Authorize(const User& user, const Access& access) const {
  return exchange_.options.authorizer->Authorize(exchange_.call.ctx, user, access);
}

const Kind* ExchangeOrigin::FindResource(const GroupVersionKind& kind) const {
  const Endpoint* found = FindReadable(exchange_.table, kind);
  return found != nullptr ? &found->route.resource : nullptr;
}

absl::StatusOr<std::vector<Value>> ExchangeOrigin::Fetch(const Kind& resource, const ObjectKey& key,
                                                         const LabelSelector& labels,
                                                         bool current) const {
  const Endpoint* source = FindReadable(exchange_.table, resource.gvk);
  if (source == nullptr) return NotFoundError(resource.group_resource(), key.name);
  const rest::Call call = {
      .ctx = exchange_.call.ctx,
      .namespace_ = key.namespace_,
      .name = key.name,
      .user = {.name = "system:apiserver", .groups = {std::string(kMastersGroup)}}};
  KEELSON_ASSIGN_OR_RETURN(const auto found, GetOrList(*source, call, labels, current ? "" : "0"));
  KEELSON_RETURN_IF_ERROR(source->Prepare(call.ctx, found));
  std::vector<Value> values;
  for (const SharedObject& item : found) {
    KEELSON_ASSIGN_OR_RETURN(const auto object, source->ToWire(item).object());
    values.push_back(ToValue(*object));
  }
  return values;
}

}  // namespace keelson::apiserver
