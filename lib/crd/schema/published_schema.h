// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "crd/definition/definition.h"

namespace keelson::crd {

// A version's schema as OpenAPI shows it: with what Kubernetes' extensions imply spelled out.
Value PublishedSchema(const CrdVersion& version);

}  // namespace keelson::crd
