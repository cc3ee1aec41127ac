// SPDX-License-Identifier: Apache-2.0
//
// The documents from which a client learns what is served.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apiserver/discovery/listing.h"
#include "apiserver/routing/route_table.h"
#include "keelson/base/value.h"

namespace keelson::apiserver {

// "/": the paths that lead to everything else.
Value RootPaths(const RouteTable& table);
// /version.
Value VersionInfo();

// /api. `address` is where the caller reached this server, if known.
Value CoreVersions(const RouteTable& table, std::string_view address);
// /apis.
Value GroupList(const RouteTable& table);
// /apis/GROUP.
Value GroupDescription(const ListedGroup& group);
// /api/VERSION or /apis/GROUP/VERSION.
Value ResourceList(const VersionRoutes& version);

// All that is below /api, when `core`, or else below /apis, as one APIGroupDiscoveryList.
Value AggregatedDiscovery(const RouteTable& table, bool core);

// A resource in that with no kind or verbs yet, which is all there is of one that has only
// subresources.
Value AggregatedResource(const Kind& kind);

// {"group", "version", "kind"}.
Value KindValue(const GroupVersionKind& gvk);

template <typename Text>
Value StringArray(const std::vector<Text>& texts) {
  return Value::Array(texts.begin(), texts.end());
}

}  // namespace keelson::apiserver
