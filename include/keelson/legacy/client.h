// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>

#include "keelson/client/client.h"
#include "keelson/meta/identifiers.h"

namespace keelson {

// What a Client needs in ClientOptions::dialects to speak v1beta1, v1beta2 and v1beta3:
//
//   const Client client(transport, {.dialects = LegacyClientDialects()});
//
// A field selector may then use v1's names and values, or the version's own. These versions have no
// paging, bookmarks, server-side apply or DeleteCollection.
std::map<GroupVersion, ClientDialect> LegacyClientDialects();

}  // namespace keelson
