// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/events/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/scheme.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::Event;

void ValidateEventText(const std::string& text, std::size_t max, const Field& field) {
  if (text.size() > max) field.Invalid("", Cat("can have at most ", max, " characters"));
}

void ValidateEventNamespace(const Event& event, const Field& field) {
  const std::string& own = event.metadata().namespace_();
  const std::string& involved = event.involved_object().namespace_();
  const bool timed = !IsUnset(event.event_time());
  const bool agrees = involved.empty() ? own == "default" || (timed && own == "kube-system")
                                       : timed || involved == own;
  if (!agrees) field.Invalid(involved, "does not match event.namespace");
}

// `reporter` is the version's name for the reporting component.
void ValidateAnyEvent(const Event& event, const char* reporter, const Field& root) {
  ValidateEventNamespace(event, root / "involvedObject" / "namespace");
  if (IsUnset(event.event_time())) return;
  (root / reporter).Present(event.reporting_component());
  (root / reporter).Name(event.reporting_component(), CheckQualifiedName);
  const auto word = [&](const char* name, const std::string& text) {
    if ((root / name).Present(text)) ValidateEventText(text, 128, root / name);
  };
  word("reportingInstance", event.reporting_instance());
  word("action", event.action());
  word("reason", event.reason());
  ValidateEventText(event.message(), 1024, root / "message");
}

void ValidateNewEvent(const Event& event, const Field& root) {
  if (IsUnset(event.event_time())) (root / "eventTime").Required();
  if (!IsAnyOf(event.type(), {"Normal", "Warning"})) {
    (root / "type")
        .Invalid("", Cat("has invalid value: ", Abbreviate(event.type()),
                         "; it must be Normal or Warning"));
  }
  const auto deprecated = [&](const char* name, bool set) {
    if (set) (root / name).Invalid("", "needs to be unset");
  };
  deprecated("firstTimestamp", !IsUnset(event.first_timestamp()));
  deprecated("lastTimestamp", !IsUnset(event.last_timestamp()));
  deprecated("count", event.count() != 0);
  deprecated("source", !event.source().component().empty() || !event.source().host().empty());
}

void ValidateOnlySeriesChanges(const Event& event, const Event& old, const Field& root) {
  (root / "involvedObject").Immutable(event.involved_object(), old.involved_object());
  (root / "reason").Immutable(event.reason(), old.reason());
  (root / "message").Immutable(event.message(), old.message());
  (root / "source").Immutable(event.source(), old.source());
  (root / "firstTimestamp").Immutable(event.first_timestamp(), old.first_timestamp());
  (root / "lastTimestamp").Immutable(event.last_timestamp(), old.last_timestamp());
  (root / "count").Immutable(event.count(), old.count());
  (root / "type").Immutable(event.type(), old.type());
  (root / "eventTime").Immutable(event.event_time(), old.event_time());
  (root / "action").Immutable(event.action(), old.action());
  if (event.has_related() != old.has_related() || !Equal(event.related(), old.related())) {
    (root / "related").Invalid(event.related(), "field is immutable");
  }
  (root / "reportingController").Immutable(event.reporting_component(), old.reporting_component());
  (root / "reportingInstance").Immutable(event.reporting_instance(), old.reporting_instance());
}

// What core/v1 asks of a write.
void ValidateCoreEvent(const Event& event, const Event* old, const Field& root) {
  if (old != nullptr) return ValidateAnyEvent(event, "reportingComponent", root);
  // Kubernetes looks at a new one's metadata only when all else is well.
  FieldErrors own;
  ValidateAnyEvent(event, "reportingComponent", Field(own));
  if (!own.empty()) root.errors() = std::move(own);
}

// What events.k8s.io/v1 asks, which is more. Fields are named as in core/v1, as Kubernetes does.
void ValidateStrictEvent(const Event& event, const Event* old, const Field& root) {
  // The metadata has been judged by the core version's looser rules.
  FieldErrors stricter;
  ValidateObjectMeta(event.metadata(), {.qualified_finalizers = true}, "metadata", stricter);
  for (const FieldError& error : stricter) {
    if (std::ranges::find(root.errors(), error) == root.errors().end()) root.errors().Add(error);
  }
  ValidateAnyEvent(event, "reportingController", root);
  if (event.has_series() &&
      (old == nullptr || !old->has_series() || !Equal(event.series(), old->series()))) {
    if (event.series().count() < 2) (root / "series" / "count").Invalid("", "should be at least 2");
    if (IsUnset(event.series().last_observed_time())) {
      (root / "series" / "lastObservedTime").Required();
    }
  }
  if (old == nullptr) {
    ValidateNewEvent(event, root);
  } else {
    ValidateOnlySeriesChanges(event, *old, root);
  }
}

void ValidateEventByVersion(const rest::Call& call, const Object& object, const Object* old,
                            FieldErrors& errors) {
  const Field root(errors);
  const Event* before = old != nullptr ? &old->As<Event>() : nullptr;
  if (call.version != KindOf<events::v1::Event>().gvk.group_version()) {
    return ValidateCoreEvent(object.As<Event>(), before, root);
  }
  ValidateStrictEvent(object.As<Event>(), before, root);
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

ResourceDefinition DefineEvents() {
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
  return events;
}

absl::Status AddEvents(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(catalog.Add(DefineEvents()));
  catalog.AddView(KindOf<Event>(), KindOf<events::v1::Event>(), EventViewFields());
  return absl::OkStatus();
}

}  // namespace keelson::resources
