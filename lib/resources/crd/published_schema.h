// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "api/apiextensions/definition.h"

namespace keelson::resources {

// A version's schema as OpenAPI shows it: with what Kubernetes' extensions imply spelled out.
Value PublishedSchema(const rules::CrdVersion& version);

}  // namespace keelson::resources
