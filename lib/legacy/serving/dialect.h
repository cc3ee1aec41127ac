// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "keelson/rest/dialect.h"

namespace keelson::legacy {

// `version` is one of kVersions.
rest::Dialect ServerDialectOf(std::string_view version);

// The URL of an object of a historical `resource` or, with no name, of its collection.
std::string SelfLinkOf(const Kind& resource, std::string_view namespace_name,
                       std::string_view name = {});

}  // namespace keelson::legacy
