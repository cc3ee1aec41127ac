// SPDX-License-Identifier: Apache-2.0
#include "api/core/event.h"

#include "absl/strings/ascii.h"
#include "keelson/api/events/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "resources/core/core.h"
#include "resources/definition.h"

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

void AddEventFields(Builtin<Event>& events) {
  events.Selectable("involvedObject.uid", [](const Event& e) { return e.involved_object().uid(); })
      .Selectable("involvedObject.name", [](const Event& e) { return e.involved_object().name(); })
      .Selectable("involvedObject.namespace",
                  [](const Event& e) { return e.involved_object().namespace_(); })
      .Selectable("involvedObject.kind", [](const Event& e) { return e.involved_object().kind(); })
      .Selectable("involvedObject.apiVersion",
                  [](const Event& e) { return e.involved_object().api_version(); })
      .Selectable("involvedObject.resourceVersion",
                  [](const Event& e) { return e.involved_object().resource_version(); })
      .Selectable("involvedObject.fieldPath",
                  [](const Event& e) { return e.involved_object().field_path(); })
      .Selectable("reason", [](const Event& e) { return e.reason(); })
      .Selectable("reportingComponent", [](const Event& e) { return e.reporting_component(); })
      .Selectable("source", EventComponent)
      .Selectable("type", [](const Event& e) { return e.type(); });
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

void AddEventColumns(Builtin<Event>& events) {
  events.Column(Text("Last Seen"), LastSeenCell)
      .Column(Text("Type"), [](const Event& e) -> Value { return e.type(); })
      .Column(Text("Reason"), [](const Event& e) -> Value { return e.reason(); })
      .Column(Text("Object"), EventObjectCell)
      .Column(Wide("Subobject"),
              [](const Event& e) -> Value { return e.involved_object().field_path(); })
      .Column(Wide("Source"), EventSourceCell)
      .Column(
          Text("Message"),
          [](const Event& e) -> Value { return ToStd(absl::StripAsciiWhitespace(e.message())); })
      .Column(Wide("First Seen"), FirstSeenCell)
      .Column(Wide("Count"), EventCountCell)
      .Column({.name = "Name", .format = "name", .priority = 1},
              [](const Event& e) -> Value { return e.metadata().name(); });
}

}  // namespace

absl::Status AddEvents(Catalog& catalog) {
  Builtin<Event> events;
  rest::Strategy& strategy =
      events.Names(CheckPathSegmentName).CreateOnUpdate().definition().strategy;
  strategy.qualified_finalizers = false;
  strategy.write.validate = ValidateEventByVersion;
  strategy.deletion.dependents = rest::DeleteRules::Dependents::kNone;
  strategy.storage.ttl = absl::Hours(1);
  AddEventFields(events);
  AddEventColumns(events);
  KEELSON_RETURN_IF_ERROR(catalog.Add(events));
  catalog.AddView(KindOf<Event>(), KindOf<events::v1::Event>(), EventViewFields());
  return absl::OkStatus();
}

}  // namespace keelson::resources
