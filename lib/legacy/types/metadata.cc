// SPDX-License-Identifier: Apache-2.0
#include <charconv>
#include <cstdint>

#include "base/strings.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/scheme.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string VersionText(std::uint64_t number) { return number == 0 ? "" : Cat(number); }

template <typename Flat, typename V1>
void AddNumericVersion(Differences& differences) {
  differences.AddHook<Flat, V1>({"resource_version"}, [](const Flat& from, V1& to, const Site&) {
    to.set_resource_version(VersionText(from.resource_version()));
  });
  differences.AddHook<V1, Flat>({"resource_version"}, [](const V1& from, Flat& to,
                                                         const Site& site) {
    const std::string& text = from.resource_version();
    if (text.empty()) return;
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) {
      site.errors().Invalid(site.path() / "resourceVersion", text, "must be an unsigned number");
    }
    to.set_resource_version(number);
  });
}

// A link is good in one version only.
template <typename Old, typename V1>
void AddSelfLinkRemoval(Differences& differences) {
  const auto nothing = [](const auto&, auto&, const Site&) {};
  differences.AddHook<Old, V1>({"self_link"}, nothing);
  differences.AddHook<V1, Old>({"self_link"}, nothing);
}

// Null unless the object is of a historical version, and has metadata.
const FieldDescriptor* HistoricalMetadataField(const Object& object) {
  if (object.message() == nullptr) return nullptr;
  const google::protobuf::Descriptor& type = *object.message()->GetDescriptor();
  const bool historical = type.file() == flat::Pod::descriptor()->file() ||
                          type.file() == v1beta3::Pod::descriptor()->file();
  return historical ? type.FindFieldByName("metadata") : nullptr;
}

template <typename Old>
ObjectMeta SharedMetadata(const Old& from) {
  ObjectMeta to;
  to.set_generate_name(from.generate_name());
  to.set_namespace_(from.namespace_());
  to.set_uid(from.uid());
  *to.mutable_annotations() = from.annotations();
  if (from.has_creation_timestamp()) *to.mutable_creation_timestamp() = from.creation_timestamp();
  if (from.has_deletion_timestamp()) *to.mutable_deletion_timestamp() = from.deletion_timestamp();
  return to;
}

}  // namespace

void AddMetadataDifferences(Differences& differences) {
  differences.Add<flat::ObjectMeta, ObjectMeta>({{"id", "name"}});
  AddNumericVersion<flat::ObjectMeta, ObjectMeta>(differences);
  AddNumericVersion<flat::ListMeta, meta::v1::ListMeta>(differences);
  AddSelfLinkRemoval<flat::ObjectMeta, ObjectMeta>(differences);
  AddSelfLinkRemoval<flat::ListMeta, meta::v1::ListMeta>(differences);
  AddSelfLinkRemoval<v1beta3::ObjectMeta, ObjectMeta>(differences);
  AddSelfLinkRemoval<v1beta3::ListMeta, meta::v1::ListMeta>(differences);
}

ObjectMeta MetadataOf(const Object& object) {
  const FieldDescriptor* field = HistoricalMetadataField(object);
  if (field == nullptr) return object.metadata();
  const Message* held = &object.message()->GetReflection()->GetMessage(*object.message(), field);
  ObjectMeta metadata;
  if (const auto* top_level = dynamic_cast<const flat::ObjectMeta*>(held)) {
    metadata = SharedMetadata(*top_level);
    const auto* binding = object.TryAs<flat::Binding>();
    const bool names_pod = binding != nullptr && !binding->pod_id().empty();
    metadata.set_name(names_pod ? binding->pod_id() : top_level->id());
    metadata.set_resource_version(VersionText(top_level->resource_version()));
  } else if (const auto* nested = dynamic_cast<const v1beta3::ObjectMeta*>(held)) {
    metadata = SharedMetadata(*nested);
    metadata.set_name(nested->name());
    metadata.set_resource_version(nested->resource_version());
    *metadata.mutable_labels() = nested->labels();
  } else if (const auto* flat_list = dynamic_cast<const flat::ListMeta*>(held)) {
    metadata.set_resource_version(VersionText(flat_list->resource_version()));
  } else if (const auto* list = dynamic_cast<const v1beta3::ListMeta*>(held)) {
    metadata.set_resource_version(list->resource_version());
  }
  return metadata;
}

void SetSelfLink(Object& object, std::string_view link) {
  const FieldDescriptor* field = HistoricalMetadataField(object);
  if (field == nullptr) return;
  Message* message = object.mutable_message();
  Message* metadata = message->GetReflection()->MutableMessage(message, field);
  metadata->GetReflection()->SetString(
      metadata, metadata->GetDescriptor()->FindFieldByName("self_link"), std::string(link));
}

}  // namespace keelson::legacy
