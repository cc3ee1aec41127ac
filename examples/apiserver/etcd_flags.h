// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "storage_flag.h"

// Opens the etcd at the comma-separated `urls`, as the --etcd_ flags say.
absl::StatusOr<ChosenStorage> OpenEtcdFromFlags(const std::string& urls);
