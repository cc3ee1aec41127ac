// SPDX-License-Identifier: Apache-2.0
#include "api/core/event.h"

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/api/events/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"

namespace keelson::resources {
namespace {

using core::v1::Event;

void ValidateEventByVersion(const rest::Call& call, const Object& object, const Object* old,
                            FieldErrors& errors) {
  const rules::Field root(errors);
  const Event* before = old != nullptr ? &old->As<Event>() : nullptr;
  if (call.version != KindOf<events::v1::Event>().gvk.group_version()) {
    return rules::ValidateCoreEvent(object.As<Event>(), before, root);
  }
  rules::ValidateStrictEvent(object.As<Event>(), before, root);
}

std::string EventComponent(const Event& event) {
  const std::string& component = event.source().component();
  return component.empty() ? event.reporting_component() : component;
}

Resource<Event>::Fields EventFields() {
  return {
      {"involvedObject.uid", [](const Event& e) { return e.involved_object().uid(); }},
      {"involvedObject.name", [](const Event& e) { return e.involved_object().name(); }},
      {"involvedObject.namespace", [](const Event& e) { return e.involved_object().namespace_(); }},
      {"involvedObject.kind", [](const Event& e) { return e.involved_object().kind(); }},
      {"involvedObject.apiVersion",
       [](const Event& e) { return e.involved_object().api_version(); }},
      {"involvedObject.resourceVersion",
       [](const Event& e) { return e.involved_object().resource_version(); }},
      {"involvedObject.fieldPath", [](const Event& e) { return e.involved_object().field_path(); }},
      {"reason", [](const Event& e) { return e.reason(); }},
      {"reportingComponent", [](const Event& e) { return e.reporting_component(); }},
      {"source", EventComponent},
      {"type", [](const Event& e) { return e.type(); }},
  };
}

std::map<std::string, std::string> EventViewFields() {
  std::map<std::string, std::string> fields = {
      {"reason", "reason"}, {"reportingController", "reportingComponent"}, {"type", "type"}};
  for (const char* part :
       {"uid", "name", "namespace", "kind", "apiVersion", "resourceVersion", "fieldPath"}) {
    fields.emplace(Cat("regarding.", part), Cat("involvedObject.", part));
  }
  return fields;
}

std::string MicroAge(const meta::v1::MicroTime& time, absl::Time now) {
  return IsUnset(time) ? "<unknown>" : FormatAge(now - ToTime(time));
}

Value FirstSeenCell(const Event& event, absl::Time now) {
  return IsUnset(event.first_timestamp()) ? MicroAge(event.event_time(), now)
                                          : FormatAge(event.first_timestamp(), now);
}

Value LastSeenCell(const Event& event, absl::Time now) {
  if (event.has_series()) return MicroAge(event.series().last_observed_time(), now);
  if (IsUnset(event.last_timestamp())) return FirstSeenCell(event, now);
  return FormatAge(event.last_timestamp(), now);
}

Value EventObjectCell(const Event& event) {
  const std::string& name = event.involved_object().name();
  return Cat(absl::AsciiStrToLower(event.involved_object().kind()), name.empty() ? "" : "/", name);
}

Value EventSourceCell(const Event& event) {
  const std::string& host = event.source().host();
  const std::string& instance = host.empty() ? event.reporting_instance() : host;
  return Cat(EventComponent(event), instance.empty() ? "" : ", ", instance);
}

Value EventCountCell(const Event& event) {
  if (event.has_series()) return event.series().count();
  return event.count() == 0 ? 1 : event.count();
}

Resource<Event>::Columns EventTable() {
  return {
      {{"Last Seen"}, LastSeenCell},
      {{"Type"}, [](const Event& e) { return e.type(); }},
      {{"Reason"}, [](const Event& e) { return e.reason(); }},
      {{"Object"}, EventObjectCell},
      {Wide("Subobject"), [](const Event& e) { return e.involved_object().field_path(); }},
      {Wide("Source"), EventSourceCell},
      {{"Message"}, [](const Event& e) { return ToStd(absl::StripAsciiWhitespace(e.message())); }},
      {Wide("First Seen"), FirstSeenCell},
      {Wide("Count"), EventCountCell},
      {{.name = "Name", .format = "name", .priority = 1},
       [](const Event& e) { return e.metadata().name(); }},
  };
}

}  // namespace

absl::Status AddEvents(Catalog& catalog) {
  ResourceDefinition events = Resource<Event>{
      .fields = EventFields(),
      .style = ResourceStyle::kBuiltin,
      .names = CheckPathSegmentName,
      .create_on_update = true,
      .table = EventTable(),
  };
  rest::Strategy& strategy = events.strategy;
  strategy.qualified_finalizers = false;
  strategy.write.validate = ValidateEventByVersion;
  strategy.deletion.dependents = rest::DeleteRules::Dependents::kNone;
  strategy.storage.ttl = absl::Hours(1);
  KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(events)));
  catalog.AddView(KindOf<Event>(), KindOf<events::v1::Event>(), EventViewFields());
  return absl::OkStatus();
}

}  // namespace keelson::resources
