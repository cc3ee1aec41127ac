// SPDX-License-Identifier: Apache-2.0
//
// What a container's spec says of its probes.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "keelson/node/probe.h"
#include "node/pods/phase.h"

namespace keelson::node {

// Null if it has none.
const core::v1::Probe* ProbeSpecOf(const Container& container, Probe::Purpose purpose);

// Such as "Liveness".
std::string NameOf(Probe::Purpose purpose);

absl::Duration PeriodOf(const core::v1::Probe& spec);

// Of a probe that the container has.
//
// InvalidArgument: it names a port that the container lacks, or has nothing to do.
absl::StatusOr<Probe> ResolveProbe(const Container& container, Probe::Purpose purpose,
                                   const std::string& pod_ip);

}  // namespace keelson::node
