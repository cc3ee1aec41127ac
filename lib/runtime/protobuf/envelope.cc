// SPDX-License-Identifier: Apache-2.0
#include "runtime/protobuf/envelope.h"

#include "keelson/meta/errors.h"
#include "keelson/meta/v1/envelope.pb.h"
#include "runtime/protobuf/protobuf_wire.h"

namespace keelson::runtime {

using meta::v1::EnvelopeType;
using meta::v1::Unknown;

absl::StatusOr<Envelope> OpenEnvelope(std::string_view bytes) {
  if (!bytes.starts_with(kProtobufMagic)) {
    return BadRequestError(R"(not Kubernetes protobuf: it does not start with "k8s\0")");
  }
  Envelope envelope;
  bool has_type = false;
  WireReader reader(bytes.substr(kProtobufMagic.size()));
  for (WireField field; reader.Next(field); field = {}) {
    if (field.number == Unknown::kRawFieldNumber) envelope.message = field.bytes;
    if (field.number != Unknown::kTypeMetaFieldNumber) continue;
    has_type = true;
    envelope.api_version = FindWireField(field.bytes, EnvelopeType::kApiVersionFieldNumber).bytes;
    envelope.kind = FindWireField(field.bytes, EnvelopeType::kKindFieldNumber).bytes;
  }
  if (!reader.done() || (!has_type && envelope.message.empty())) {
    return BadRequestError("the protobuf envelope is malformed or cut short");
  }
  return envelope;
}

void AppendEnvelopeHead(std::string& out, const GroupVersionKind& gvk, std::size_t size) {
  out += kProtobufMagic;
  const std::size_t type = OpenField(out, Unknown::kTypeMetaFieldNumber);
  AppendBytesField(out, EnvelopeType::kApiVersionFieldNumber, gvk.api_version());
  AppendBytesField(out, EnvelopeType::kKindFieldNumber, gvk.kind);
  CloseField(out, type);
  AppendTag(out, Unknown::kRawFieldNumber, WireType::kBytes);
  AppendVarint(out, size);
}

void AppendEnvelopeTail(std::string& out) {
  AppendBytesField(out, Unknown::kContentEncodingFieldNumber, "");
  AppendBytesField(out, Unknown::kContentTypeFieldNumber, "");
}

}  // namespace keelson::runtime
