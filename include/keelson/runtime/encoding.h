// SPDX-License-Identifier: Apache-2.0
//
// Objects to and from the wire formats, when the type is already known. No function here defaults
// or converts; Codec does that. All are thread-safe.
//
// Those that can fail give InvalidArgument, naming the field, for a type that keelson_add_types
// would refuse.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "keelson/base/value.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"

namespace keelson {

enum class Format { kJson, kYaml, kProtobuf };

// "application/json", "application/yaml" or "application/vnd.kubernetes.protobuf".
std::string_view MediaType(Format format);

// Protobuf by its magic number, JSON by its first brace, and otherwise YAML.
Format DetectFormat(std::string_view bytes);

// What a decoder passed over, as paths such as "spec.containers[0].imagee": the first 100
// unknown fields, and the keys given twice.
struct DecodeReport {
  std::vector<std::string> unknown_fields;
  std::vector<std::string> duplicate_fields;
};

// With `kind` and `apiVersion`; protobuf in its envelope, and with the fields that the type does
// not know. The same object always gives the same bytes. Embedded bytes that are not JSON appear
// in JSON and YAML as a base64 string.
//
// NotAcceptable: protobuf, of an Unstructured.
absl::StatusOr<std::string> Encode(const Object& object, Format format);

// The kind that `bytes` claim to be, with empty parts where they do not say. Reads no more than it
// must, so success does not mean that they are well-formed.
absl::StatusOr<GroupVersionKind> PeekKind(std::string_view bytes, Format format);

// Reads one object as `kind`, whichever kind the bytes claim to be.
//
// BadRequest: malformed or mistyped, or two members of a oneof; the message names the field or the
// line.
absl::StatusOr<Object> Decode(std::string_view bytes, Format format, const Kind& kind,
                              DecodeReport* report = nullptr);

// The JSON form as a tree, and back. For any message, not only a kind. FromValue replaces all that
// `message` held; its errors are as for Decode.
Value ToValue(const Object& object);
Value ToValue(const google::protobuf::Message& message);
absl::StatusOr<Object> FromValue(const Value& value, const Kind& kind,
                                 DecodeReport* report = nullptr);
absl::Status FromValue(const Value& value, google::protobuf::Message& message,
                       DecodeReport* report = nullptr);

// As ToValue, but as a server answers: a kind nested in the object, such as a StatefulSet's claim
// template, names itself too.
Value ValueAsServed(const Object& object);

// As ToValue, but with exactly the fields that are set in a message, even to zero. That is what a
// server-side apply needs, since it claims all that it names.
Value ValueAsSet(const Object& object);
Value ValueAsSet(const google::protobuf::Message& message);

// The JSON form as text.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace keelson
