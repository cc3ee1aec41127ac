// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/list_encoder.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/envelope.h"
#include "runtime/json/message_to_json.h"
#include "runtime/protobuf/protobuf_format.h"

namespace keelson {
namespace {

constexpr std::uint32_t kListMetadataNumber = meta::v1::List::kMetadataFieldNumber;
constexpr std::uint32_t kListItemsNumber = meta::v1::List::kItemsFieldNumber;

absl::StatusOr<std::string_view> BareMessageOf(const SharedObject& item) {
  KEELSON_ASSIGN_OR_RETURN(const std::string_view bytes, item.Encode(Format::kProtobuf));
  KEELSON_ASSIGN_OR_RETURN(const Envelope envelope, OpenEnvelope(bytes));
  return envelope.message;
}

// The members that follow `items` when keys are sorted.
Value MembersAfterItems(const GroupVersionKind& gvk, const meta::v1::ListMeta& metadata,
                        bool unstructured) {
  Value members = Value::Map{{"kind", gvk.kind}, {"metadata", ToValue(metadata)}};
  // Kubernetes writes it even when it is empty, for custom resources alone.
  if (unstructured) members.Ensure("metadata").Ensure("continue") = metadata.continue_();
  return members;
}

}  // namespace

ListEncoder::ListEncoder(const Kind& kind, Format format, const meta::v1::ListMeta& metadata,
                         std::vector<SharedObject> items)
    : format_(format),
      list_gvk_{kind.gvk.group, kind.gvk.version,
                kind.list_kind.empty() ? kind.gvk.kind + "List" : kind.list_kind},
      metadata_(metadata),
      items_(std::move(items)),
      unstructured_(format == Format::kProtobuf ? kind.prototype == nullptr : kind.is_json()) {
  if (!unstructured_ && kind.gvk != KindOf<meta::v1::PartialObjectMetadata>().gvk) {
    runtime::AppendJsonStart(item_type_, kind.gvk);
  }
}

absl::StatusOr<bool> ListEncoder::Next(std::string& out, std::size_t size) {
  if (finished_) return false;
  if (!started_) KEELSON_RETURN_IF_ERROR(AppendHead(out));
  started_ = true;
  while (next_ < items_.size()) {
    KEELSON_RETURN_IF_ERROR(AppendItem(out));
    if (++next_ < items_.size() && out.size() >= size) return true;
  }
  AppendTail(out);
  finished_ = true;
  return false;
}

absl::Status ListEncoder::AppendHead(std::string& out) const {
  if (format_ == Format::kYaml) {
    out += ToYaml(Value::Map{{"apiVersion", list_gvk_.api_version()}});
    out += items_.empty() ? "items: []\n" : "items:\n";
  } else if (format_ == Format::kJson && unstructured_) {
    Append(out, R"({"apiVersion":)", ToJson(Value(list_gvk_.api_version())), R"(,"items":[)");
  } else if (format_ == Format::kJson) {
    runtime::AppendJsonStart(out, list_gvk_);
    Append(out, R"(,"metadata":)", ToJson(metadata_), R"(,"items":[)");
  } else {
    if (unstructured_) return runtime::NoProtobufFormError(list_gvk_);
    std::string metadata;
    runtime::AppendBytesField(metadata, kListMetadataNumber, runtime::ToProtobuf(metadata_));
    std::size_t size = metadata.size();
    for (const SharedObject& item : items_) {
      KEELSON_ASSIGN_OR_RETURN(const std::string_view message, BareMessageOf(item));
      size += 1 + runtime::VarintSize(message.size()) + message.size();
    }
    runtime::AppendEnvelopeHead(out, list_gvk_, size);
    out += metadata;
  }
  return absl::OkStatus();
}

absl::Status ListEncoder::AppendItem(std::string& out) const {
  const SharedObject& item = items_[next_];
  if (format_ == Format::kProtobuf) {
    KEELSON_ASSIGN_OR_RETURN(const std::string_view message, BareMessageOf(item));
    runtime::AppendBytesField(out, kListItemsNumber, message);
    return absl::OkStatus();
  }
  if (format_ == Format::kYaml) {
    KEELSON_ASSIGN_OR_RETURN(const std::shared_ptr<const Object> object, item.object());
    Value list;
    Value::Map& members = list.mutable_array().emplace_back(ToValue(*object)).mutable_map();
    if (!item_type_.empty()) {
      members.Erase("kind");
      members.Erase("apiVersion");
    }
    out += ToYaml(list);
    return absl::OkStatus();
  }
  KEELSON_ASSIGN_OR_RETURN(std::string_view json, item.Encode(Format::kJson));
  if (next_ > 0) out += ',';
  if (!item_type_.empty() && json.starts_with(item_type_)) {
    json.remove_prefix(item_type_.size());
    if (json.starts_with(',')) json.remove_prefix(1);
    out += '{';
  }
  out += json;
  return absl::OkStatus();
}

void ListEncoder::AppendTail(std::string& out) const {
  if (format_ == Format::kProtobuf) {
    runtime::AppendEnvelopeTail(out);
  } else if (format_ == Format::kYaml) {
    out += ToYaml(MembersAfterItems(list_gvk_, metadata_, unstructured_));
  } else if (unstructured_) {
    Append(out, "],", ToJson(MembersAfterItems(list_gvk_, metadata_, unstructured_)).substr(1));
  } else {
    out += "]}";
  }
}

}  // namespace keelson
