// SPDX-License-Identifier: Apache-2.0
//
// What Kubernetes puts around a protobuf message, on the wire and in storage: a magic number, and
// then a meta::v1::Unknown that names its kind. Encode and Decode see to it; these are for working
// on the bytes without decoding them.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/meta/identifiers.h"

namespace keelson {

inline constexpr std::string_view kProtobufMagic{"k8s\0", 4};

struct Envelope {
  std::string_view api_version;
  std::string_view kind;
  std::string_view message;
};

// The parts point into `bytes`.
//
// BadRequest: malformed.
absl::StatusOr<Envelope> OpenEnvelope(std::string_view bytes);

std::string SealEnvelope(const GroupVersionKind& gvk, std::string_view message);

}  // namespace keelson
