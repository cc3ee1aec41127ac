// SPDX-License-Identifier: Apache-2.0
#include "api/core/event.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/meta/time.h"

namespace keelson::rules {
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

}  // namespace

void ValidateCoreEvent(const Event& event, const Event* old, const Field& root) {
  if (old != nullptr) return ValidateAnyEvent(event, "reportingComponent", root);
  // Kubernetes looks at a new one's metadata only when all else is well.
  FieldErrors own;
  ValidateAnyEvent(event, "reportingComponent", Field(own));
  if (!own.empty()) root.errors() = std::move(own);
}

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

}  // namespace keelson::rules
