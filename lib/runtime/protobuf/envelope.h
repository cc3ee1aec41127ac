// SPDX-License-Identifier: Apache-2.0
//
// What Kubernetes puts around a protobuf message: a magic number, and then a meta::v1::Unknown
// that names its kind. Read and written by hand, so that the message is never copied.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/meta/identifiers.h"

namespace keelson::runtime {

inline constexpr std::string_view kProtobufMagic{"k8s\0", 4};

struct Envelope {
  std::string_view api_version;
  std::string_view kind;
  std::string_view message;
};

// BadRequest: malformed.
absl::StatusOr<Envelope> OpenEnvelope(std::string_view bytes);

// What comes before and after a message of `size` bytes.
void AppendEnvelopeHead(std::string& out, const GroupVersionKind& gvk, std::size_t size);
void AppendEnvelopeTail(std::string& out);

}  // namespace keelson::runtime
