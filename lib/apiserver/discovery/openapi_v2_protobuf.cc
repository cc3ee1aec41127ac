// SPDX-License-Identifier: Apache-2.0
//
// The field numbers here are those of the `openapi.v2` messages that Kubernetes' clients read.
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "apiserver/discovery/openapi_v2.h"
#include "google/protobuf/io/coded_stream.h"
#include "keelson/base/yaml.h"

namespace keelson::apiserver {
namespace {

// One protobuf message, written field by field. A null value is left out.
class WireMessage {
 public:
  using Encoder = WireMessage (*)(const Value&);
  using Numbers = std::initializer_list<std::pair<std::string_view, std::uint32_t>>;

  WireMessage& Add(std::uint32_t number, const WireMessage& message) {
    PutBytes(number, message.bytes_);
    return *this;
  }

  // A string, a boolean, an integer, or a list of those.
  WireMessage& AddScalar(std::uint32_t number, const Value& value) {
    for (const Value& item : value.as_array()) AddScalar(number, item);
    if (value.is_string()) PutBytes(number, value.as_string());
    if (value.is_bool() || value.is_int()) {
      PutNumber(number, kVarint, value.as_bool() ? 1 : static_cast<std::uint64_t>(value.as_int()));
    }
    return *this;
  }

  WireMessage& AddScalars(const Value& object, Numbers numbers) {
    for (const auto& [key, number] : numbers) AddScalar(number, object[key]);
    return *this;
  }

  WireMessage& AddDoubles(const Value& object, Numbers numbers) {
    for (const auto& [key, number] : numbers) {
      if (!object[key].is_number()) continue;
      PutNumber(number, kFixed64, std::bit_cast<std::uint64_t>(object[key].as_double()));
    }
    return *this;
  }

  WireMessage& AddEach(std::uint32_t number, const Value& list, Encoder encode) {
    for (const Value& item : list.as_array()) Add(number, encode(item));
    return *this;
  }

  // The members whose keys start with `prefix`, each as a pair of a name and a value.
  WireMessage& AddNamed(std::uint32_t number, const Value& object, Encoder encode,
                        std::string_view prefix = "") {
    for (const auto& [name, member] : object.as_map()) {
      if (!name.starts_with(prefix)) continue;
      Add(number, WireMessage().AddScalar(1, name).Add(2, encode(member)));
    }
    return *this;
  }

  std::string Take() { return std::move(bytes_); }

 private:
  enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kLength = 2 };

  void PutNumber(std::uint32_t number, WireType type, std::uint64_t bits) {
    using Stream = google::protobuf::io::CodedOutputStream;
    std::uint8_t field[16];
    std::uint8_t* end = Stream::WriteTagToArray(number << 3 | type, field);
    end = type == kFixed64 ? Stream::WriteLittleEndian64ToArray(bits, end)
                           : Stream::WriteVarint64ToArray(bits, end);
    bytes_.append(reinterpret_cast<const char*>(field), static_cast<std::size_t>(end - field));
  }

  void PutBytes(std::uint32_t number, std::string_view bytes) {
    PutNumber(number, kLength, bytes.size());
    bytes_ += bytes;
  }

  std::string bytes_;
};

// A message whose only field is `inner`: a case of a `oneof`.
WireMessage Wrapped(std::uint32_t number, const WireMessage& inner) {
  WireMessage outer;
  outer.Add(number, inner);
  return outer;
}

WireMessage AnyMessage(const Value& value) { return WireMessage().AddScalar(2, ToYaml(value)); }

WireMessage SchemaMessage(const Value& schema) {
  WireMessage out;
  out.AddScalars(schema, {{"$ref", 1},
                          {"format", 2},
                          {"title", 3},
                          {"description", 4},
                          {"exclusiveMaximum", 8},
                          {"exclusiveMinimum", 10},
                          {"maxLength", 11},
                          {"minLength", 12},
                          {"pattern", 13},
                          {"maxItems", 14},
                          {"minItems", 15},
                          {"uniqueItems", 16},
                          {"maxProperties", 17},
                          {"minProperties", 18},
                          {"required", 19}})
      .AddDoubles(schema, {{"multipleOf", 6}, {"maximum", 7}, {"minimum", 9}})
      .AddEach(20, schema["enum"], AnyMessage);
  if (const Value* others = schema.Find("additionalProperties")) {
    out.Add(21, others->is_map() ? Wrapped(1, SchemaMessage(*others))
                                 : WireMessage().AddScalar(2, *others));
  }
  if (const Value* type = schema.Find("type")) out.Add(22, WireMessage().AddScalar(1, *type));
  if (const Value* items = schema.Find("items")) out.Add(23, Wrapped(1, SchemaMessage(*items)));
  if (const Value* properties = schema.Find("properties")) {
    out.Add(25, WireMessage().AddNamed(1, *properties, SchemaMessage));
  }
  out.AddNamed(31, schema, AnyMessage, "x-");
  return out;
}

WireMessage ParameterMessage(const Value& parameter) {
  WireMessage fields;
  if (parameter["in"] == "body") {
    fields.AddScalars(parameter, {{"name", 2}, {"in", 3}, {"required", 4}})
        .Add(5, SchemaMessage(parameter["schema"]));
    return Wrapped(1, Wrapped(1, fields));
  }
  const bool in_path = parameter["in"] == "path";
  fields.AddScalars(parameter, {{"required", 1}, {"in", 2}, {"name", 4}})
      .AddScalar(in_path ? 5 : 6, parameter["type"]);
  return Wrapped(1, Wrapped(2, Wrapped(in_path ? 4 : 3, fields)));
}

WireMessage ResponseMessage(const Value& response) {
  return Wrapped(1, WireMessage()
                        .AddScalar(1, response["description"])
                        .Add(2, Wrapped(1, SchemaMessage(response["schema"]))));
}

WireMessage OperationMessage(const Value& operation) {
  return WireMessage()
      .AddScalars(operation, {{"operationId", 5}, {"produces", 6}, {"consumes", 7}})
      .AddEach(8, operation["parameters"], ParameterMessage)
      .Add(9, WireMessage().AddNamed(1, operation["responses"], ResponseMessage))
      .AddNamed(13, operation, AnyMessage, "x-");
}

WireMessage PathMessage(const Value& item) {
  WireMessage out;
  for (const auto& [method, number] : WireMessage::Numbers{{"get", 2},
                                                           {"put", 3},
                                                           {"post", 4},
                                                           {"delete", 5},
                                                           {"options", 6},
                                                           {"head", 7},
                                                           {"patch", 8}}) {
    if (const Value* operation = item.Find(method)) out.Add(number, OperationMessage(*operation));
  }
  out.AddEach(9, item["parameters"], ParameterMessage);
  return out;
}

}  // namespace

std::string OpenApiV2Protobuf(const Value& v2) {
  return WireMessage()
      .AddScalar(1, v2["swagger"])
      .Add(2, WireMessage().AddScalars(v2["info"], {{"title", 1}, {"version", 2}}))
      .Add(8, WireMessage().AddNamed(2, v2["paths"], PathMessage))
      .Add(9, WireMessage().AddNamed(1, v2["definitions"], SchemaMessage))
      .Take();
}

}  // namespace keelson::apiserver
