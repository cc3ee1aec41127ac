// SPDX-License-Identifier: Apache-2.0
//
// The kinds that differ little: Binding, Event, Namespace and Status.
#include <algorithm>

#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/scheduling.pb.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "keelson/meta/time.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

using core::v1::Binding;
using core::v1::Event;

void FlatBindingToV1(const flat::Binding& from, Binding& to, const Site& site) {
  if (!from.pod_id().empty()) to.mutable_metadata()->set_name(from.pod_id());
  if (from.host().empty()) site.errors().Required(site.path() / "host");
}

void BindingToFlat(const Binding& from, flat::Binding& to, const Site& site) {
  to.set_pod_id(from.metadata().name());
  to.mutable_metadata()->clear_id();
  const std::string& kind = from.target().kind();
  if (!kind.empty() && kind != "Node") site.Lose(site.path() / "target" / "kind");
}

void NestedBindingToV1(const v1beta3::Binding& from, Binding& to, const Site& site) {
  static constexpr std::string_view kKinds[] = {"", "Minion", "Node"};
  const core::v1::ObjectReference& target = from.target();
  if (std::ranges::count(kKinds, target.kind()) == 0) {
    site.errors().NotSupported(site.path() / "target" / "kind", target.kind(), kKinds);
  }
  if (target.name().empty()) site.errors().Required(site.path() / "target" / "name");
  if (target.kind() == "Minion") to.mutable_target()->set_kind("Node");
}

void FlatEventToV1(const flat::Event& from, Event& to, const Site& /*site*/) {
  if (!IsUnset(from.first_timestamp()) || IsUnset(from.timestamp())) return;
  *to.mutable_first_timestamp() = from.timestamp();
  *to.mutable_last_timestamp() = from.timestamp();
  to.set_count(1);
}

}  // namespace

void AddRecordDifferences(Differences& differences) {
  differences.Add<flat::Binding, Binding>({{"host", "target.name"}});
  differences.AddHook<flat::Binding, Binding>({"pod_id"}, FlatBindingToV1);
  differences.AddHook<Binding, flat::Binding>({"target.kind"}, BindingToFlat);
  differences.AddHook<v1beta3::Binding, Binding>({}, NestedBindingToV1);

  differences.Add<flat::Event, Event>({{"source", "source.component"}, {"host", "source.host"}});
  differences.AddHook<flat::Event, Event>({"timestamp"}, FlatEventToV1);
  differences.AddHook<Event, flat::Event>({}, [](const auto& from, auto& to, const Site&) {
    *to.mutable_timestamp() = from.first_timestamp();
  });

  differences.Add<flat::Namespace, core::v1::Namespace>({{"labels", "metadata.labels"}});
  differences.Add<common::StatusDetails, meta::v1::StatusDetails>({{"id", "name"}});
}

}  // namespace keelson::legacy
