// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/rest/verbs.h"

namespace keelson::legacy {

// A stored resource's verbs as they were: no paging, bookmarks or deletecollection, and the old
// answers to a deletion and to names that ran out. Any other service comes back as it is.
std::shared_ptr<rest::Service> WithHistoricalVerbs(std::shared_ptr<rest::Service> service);

}  // namespace keelson::legacy
