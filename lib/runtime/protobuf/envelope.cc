// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/envelope.h"

#include "keelson/meta/errors.h"
#include "keelson/meta/v1/envelope.pb.h"
#include "runtime/protobuf/protobuf_format.h"

namespace keelson {

using meta::v1::EnvelopeType;
using meta::v1::Unknown;

absl::StatusOr<Envelope> OpenEnvelope(std::string_view bytes) {
  if (!bytes.starts_with(kProtobufMagic)) {
    return BadRequestError(R"(not Kubernetes protobuf: it does not start with "k8s\0")");
  }
  Envelope envelope;
  bool has_type = false;
  runtime::WireReader reader(bytes.substr(kProtobufMagic.size()));
  for (runtime::WireField field; reader.Next(field); field = {}) {
    if (field.number == Unknown::kRawFieldNumber) envelope.message = field.bytes;
    if (field.number != Unknown::kTypeMetaFieldNumber) continue;
    has_type = true;
    envelope.api_version =
        runtime::FindWireField(field.bytes, EnvelopeType::kApiVersionFieldNumber).bytes;
    envelope.kind = runtime::FindWireField(field.bytes, EnvelopeType::kKindFieldNumber).bytes;
  }
  if (!reader.done() || (!has_type && envelope.message.empty())) {
    return BadRequestError("the protobuf envelope is malformed or cut short");
  }
  return envelope;
}

std::string SealEnvelope(const GroupVersionKind& gvk, std::string_view message) {
  constexpr std::size_t kUsualEnvelopeSize = 96;
  std::string out;
  out.reserve(message.size() + kUsualEnvelopeSize);
  runtime::AppendEnvelopeHead(out, gvk, message.size());
  out += message;
  runtime::AppendEnvelopeTail(out);
  return out;
}

void runtime::AppendEnvelopeHead(std::string& out, const GroupVersionKind& gvk, std::size_t size) {
  out += kProtobufMagic;
  const std::size_t type = OpenField(out, Unknown::kTypeMetaFieldNumber);
  AppendBytesField(out, EnvelopeType::kApiVersionFieldNumber, gvk.api_version());
  AppendBytesField(out, EnvelopeType::kKindFieldNumber, gvk.kind);
  CloseField(out, type);
  AppendTag(out, Unknown::kRawFieldNumber, WireType::kBytes);
  AppendVarint(out, size);
}

void runtime::AppendEnvelopeTail(std::string& out) {
  AppendBytesField(out, Unknown::kContentEncodingFieldNumber, "");
  AppendBytesField(out, Unknown::kContentTypeFieldNumber, "");
}

}  // namespace keelson
