// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

// Keeps the server from storing in plain text the first object of a kind that a kube-apiserver on
// the same storage may encrypt. Only their stored values tell which kinds those are.
absl::Status AddEncryptionCheck(Catalog& catalog);

}  // namespace keelson::resources
