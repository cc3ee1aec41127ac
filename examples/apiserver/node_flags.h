// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "keelson/resources/builtin.h"

// The --kubelet_* flags, which mean what kube-apiserver's do.
absl::StatusOr<keelson::NodeClientOptions> NodeClientOptionsFromFlags();
