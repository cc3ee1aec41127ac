// SPDX-License-Identifier: Apache-2.0
#include "api/conversions/conversions.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/events/v1/types.pb.h"

namespace keelson::api {
namespace {

template <typename From, typename To>
void CopyCommonEventFields(const From& from, To& to) {
  *to.mutable_metadata() = from.metadata();
  *to.mutable_event_time() = from.event_time();
  to.set_reporting_instance(from.reporting_instance());
  to.set_action(from.action());
  to.set_reason(from.reason());
  to.set_type(from.type());
  if (from.has_related()) *to.mutable_related() = from.related();
  if (from.has_series()) {
    to.mutable_series()->set_count(from.series().count());
    *to.mutable_series()->mutable_last_observed_time() = from.series().last_observed_time();
  }
}

absl::Status ToCoreEvent(const events::v1::Event& from, core::v1::Event& to) {
  CopyCommonEventFields(from, to);
  to.set_reporting_component(from.reporting_controller());
  to.set_message(from.note());
  to.set_count(from.deprecated_count());
  *to.mutable_involved_object() = from.regarding();
  *to.mutable_source() = from.deprecated_source();
  *to.mutable_first_timestamp() = from.deprecated_first_timestamp();
  *to.mutable_last_timestamp() = from.deprecated_last_timestamp();
  return absl::OkStatus();
}

absl::Status FromCoreEvent(const core::v1::Event& from, events::v1::Event& to) {
  CopyCommonEventFields(from, to);
  to.set_reporting_controller(from.reporting_component());
  to.set_note(from.message());
  to.set_deprecated_count(from.count());
  *to.mutable_regarding() = from.involved_object();
  *to.mutable_deprecated_source() = from.source();
  *to.mutable_deprecated_first_timestamp() = from.first_timestamp();
  *to.mutable_deprecated_last_timestamp() = from.last_timestamp();
  return absl::OkStatus();
}

}  // namespace

void AddEventConversions(Scheme::Builder& builder) {
  builder.AddConversion<events::v1::Event, core::v1::Event>(ToCoreEvent);
  builder.AddConversion<core::v1::Event, events::v1::Event>(FromCoreEvent);
}

}  // namespace keelson::api
