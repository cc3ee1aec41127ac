// SPDX-License-Identifier: Apache-2.0
//
// The historical versions of the core group, as views of v1. v1beta1 and v1beta2 are "flat": their
// metadata is at the top level, and they share the messages of flat.proto. v1beta3 has
// v1beta3.proto. All of this is thread-safe.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/runtime/scheme.h"

namespace keelson {

// BuiltinScheme(), and in each historical version: Pod, ReplicationController, Service, Endpoints,
// Minion or Node, Namespace, Event and Secret with their lists, and Binding, Status, DeleteOptions
// and List. Each has its version's own plural and defaults, is decoded without regard to the case
// of its keys, and converts to and from v1.
//
// Every version reads both Minion and Node, so both are registered: as `minions` and `nodes` in the
// flat versions, and with no plural for v1beta3's Minion. legacy::KindIn gives the one to write.
//
// A conversion applies no defaults, and sets no `selfLink`. It fails with Invalid, whose causes
// name the fields in the version converted from; a stored v1 object always converts.
//
// Built by the first call and immutable, so later calls cost nothing.
const Scheme& LegacyScheme();

namespace legacy {

// The newest first.
inline constexpr std::array<std::string_view, 3> kVersions = {"v1beta3", "v1beta2", "v1beta1"};

inline bool IsFlat(std::string_view version) {
  return version == "v1beta1" || version == "v1beta2";
}

// The kind that `version`, which is historical or "v1", writes for the core kind named `kind` in
// any version: ("v1beta1", "Node") gives Minion, and ("v1", "MinionList") gives NodeList. Null when
// it has none. Lives as long as the process.
const Kind* KindIn(std::string_view version, std::string_view kind);

// `object` as the KindIn `version`. The objects in a List or a meta::v1::WatchEvent are converted
// too, but for a List in a List and the kinds that the version lacks. `lost` gets the path of each
// field that was set and that the version cannot hold.
//
// Invalid: as for any conversion. BadRequest: the version has no such kind, or an embedded object
// does not convert.
absl::StatusOr<Object> ConvertTo(std::string_view version, Object object,
                                 std::vector<std::string>* lost = nullptr);

// The v1 object that results when `sent`, in a historical version, is PUT over `stored`, in v1:
// `stored`, changed only where `sent` differs from the view of it. A patched view is sent likewise.
// A `sent` in v1 is returned as it is.
//
// It applies the historical defaults; the v1 defaults and validation are still to come. The name,
// namespace, uid and resourceVersion are those sent, so they are empty where they were left out.
//
// BadRequest: the two are of different kinds. Invalid: `sent` does not convert.
absl::StatusOr<Object> UpdateFromView(const Object& stored, Object sent);

// Object::metadata() is empty for a historical object, whose metadata is of another type. This
// gives it in v1's form, for an object of any version, but without a flat object's labels. Of a
// historical list or Status, it gives the resourceVersion.
ObjectMeta MetadataOf(const Object& object);

// Sets the `selfLink` of a historical object, list or Status; not those of a list's items. Does
// nothing to any other object.
//
// For links in a SharedObject::View, derive a Scheme whose conversions from v1 call
// LegacyScheme().Convert and then this: Scheme::Builder::AddConversion replaces a hook.
void SetSelfLink(Object& object, std::string_view link);

}  // namespace legacy
}  // namespace keelson
