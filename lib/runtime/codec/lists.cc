// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/lists.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/envelope.h"
#include "runtime/json/unstructured_json.h"
#include "runtime/protobuf/protobuf_format.h"

namespace keelson {
namespace {

// Every list message has the two fields of a List.
absl::StatusOr<ObjectList<Object>> DecodeProtobufList(std::string_view bytes, const Kind& kind) {
  if (kind.prototype == nullptr) return runtime::NoProtobufFormError(kind.gvk);
  KEELSON_ASSIGN_OR_RETURN(const Envelope envelope, OpenEnvelope(bytes));
  if (!envelope.kind.ends_with("List")) return BadRequestError("it is not a list");
  std::vector<Object> items;
  meta::v1::ListMeta metadata;
  runtime::WireReader reader(envelope.message);
  for (runtime::WireField field; reader.Next(field);) {
    if (field.number == meta::v1::List::kMetadataFieldNumber) {
      KEELSON_RETURN_IF_ERROR(runtime::FromProtobuf(field.bytes, metadata));
    } else if (field.number == meta::v1::List::kItemsFieldNumber) {
      Object& item = items.emplace_back(kind.New());
      KEELSON_RETURN_IF_ERROR(runtime::FromProtobuf(field.bytes, *item.mutable_message()));
    }
  }
  if (!reader.done()) return BadRequestError("the list is cut short");
  return ObjectList<Object>{std::move(items), metadata.resource_version(), metadata.continue_()};
}

}  // namespace

absl::StatusOr<ObjectList<Object>> DecodeList(std::string_view bytes, Format format,
                                              const Kind& kind) {
  if (format == Format::kProtobuf) return DecodeProtobufList(bytes, kind);
  absl::StatusOr<Value> list = format == Format::kJson ? ParseJson(bytes) : ParseYaml(bytes);
  if (!list.ok()) return BadRequestError(ToStd(list.status().message()));
  return ListFromValue(*std::move(list), kind);
}

absl::StatusOr<ObjectList<Object>> ListFromValue(Value list, const Kind& kind) {
  Value* items = list.Find("items");
  // Taking anything else for an empty list would tell a cache that every object is gone.
  if (items == nullptr ? !list["kind"].as_string().ends_with("List")
                       : !items->is_array() && !items->is_null()) {
    return BadRequestError("it is not a list");
  }
  ObjectList<Object> read{.resource_version = list["metadata"]["resourceVersion"].as_string(),
                          .continue_token = list["metadata"]["continue"].as_string()};
  if (items == nullptr) return read;
  read.items.reserve(items->as_array().size());
  for (Value& slot : items->mutable_array()) {
    Value item = std::move(slot);
    KEELSON_ASSIGN_OR_RETURN(Object object,
                             kind.prototype == nullptr
                                 ? runtime::ValueToUnstructured(std::move(item), kind.gvk, nullptr)
                                 : FromValue(item, kind));
    read.items.push_back(std::move(object));
  }
  return read;
}

}  // namespace keelson
