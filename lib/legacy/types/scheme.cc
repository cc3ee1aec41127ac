// SPDX-License-Identifier: Apache-2.0
#include "keelson/legacy/scheme.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/v1/envelope.pb.h"
#include "keelson/runtime/encoding.h"
#include "legacy/types/differences.h"

namespace keelson {
namespace legacy {
namespace {

using Paths = std::vector<std::string>;

// The name of a kind in the flat versions, or in the others.
std::string SpellKind(std::string_view kind, bool flat) {
  static constexpr Spelling kKinds[] = {{"Minion", "Node"}, {"MinionList", "NodeList"}};
  return flat ? SpellFlat(kKinds, kind) : SpellInV1(kKinds, kind);
}

const Kind& CounterpartInV1(const Kind& kind) {
  return *BuiltinScheme().Find({"", "v1", SpellKind(kind.gvk.kind, false)});
}

// The kinds that a historical version writes.
std::vector<Kind> KindsOfVersion(std::string_view version) {
  const google::protobuf::FileDescriptor& file =
      *(IsFlat(version) ? flat::Pod::descriptor() : v1beta3::Pod::descriptor())->file();
  std::vector<Kind> kinds;
  for (int i = 0; i < file.message_type_count(); ++i) {
    Kind kind = KindOf(*file.message_type(i));
    if (kind.gvk.kind.empty()) continue;
    kind.gvk.version = version;
    kinds.push_back(std::move(kind));
  }
  return kinds;
}

// Node for Minion, and the reverse. Any other kind is given back as it is.
Kind OtherSpellingOf(Kind kind) {
  const bool flat = IsFlat(kind.gvk.version);
  const std::string name = SpellKind(kind.gvk.kind, !flat);
  if (name == kind.gvk.kind) return kind;
  kind.gvk.kind = name;
  kind.singular = absl::AsciiStrToLower(name);
  kind.list_kind = name + "List";
  if (!kind.plural.empty()) kind.plural = flat ? "nodes" : "";
  return kind;
}

FieldConverter BuildConverter(FlatVersion flat_version) {
  Differences differences;
  AddMetadataDifferences(differences);
  AddPodDifferences(differences, flat_version);
  AddContainerDifferences(differences, flat_version);
  AddServiceDifferences(differences);
  AddEndpointsDifferences(differences);
  AddNodeDifferences(differences, flat_version);
  AddRecordDifferences(differences);
  for (const std::string_view version : {"v1beta1", "v1beta3"}) {
    for (const Kind& kind : KindsOfVersion(version)) {
      differences.Add(*kind.prototype->GetDescriptor(),
                      *CounterpartInV1(kind).prototype->GetDescriptor());
    }
  }
  return differences.Build().value();
}

// One of the two is in v1.
absl::Status ConvertFields(const Object& from, Object& to, Paths* lost) {
  static const auto* const kOldest = new FieldConverter(BuildConverter(FlatVersion::kV1beta1));
  static const auto* const kLater = new FieldConverter(BuildConverter(FlatVersion::kV1beta2));
  const bool oldest = from.gvk().version == "v1beta1" || to.gvk().version == "v1beta1";
  return (oldest ? *kOldest : *kLater)(from, to, lost);
}

// Null unless `version` has the kind, and the kind is in a version that converts to it.
const Kind* TargetKind(std::string_view version, const GroupVersionKind& gvk) {
  const bool known = gvk.group.empty() && KindIn(gvk.version, gvk.kind) != nullptr;
  return known ? KindIn(version, gvk.kind) : nullptr;
}

absl::Status ConvertEmbedded(std::string_view version, meta::v1::RawExtension& embedded,
                             Paths& lost) {
  const Format format = DetectFormat(embedded.raw());
  const GroupVersionKind gvk = PeekKind(embedded.raw(), format).value_or(GroupVersionKind());
  const Kind* source = LegacyScheme().Find(gvk);
  const Kind* target = TargetKind(version, gvk);
  // A list in a list stays as it is, so that the work is bounded.
  if (source == nullptr || target == nullptr || source == target || gvk.kind == "List") {
    return absl::OkStatus();
  }
  DecodeReport report;
  KEELSON_ASSIGN_OR_RETURN(Object object, Decode(embedded.raw(), format, *source, &report));
  lost = std::move(report.unknown_fields);
  KEELSON_ASSIGN_OR_RETURN(object, ConvertTo(version, std::move(object), &lost));
  KEELSON_ASSIGN_OR_RETURN(*embedded.mutable_raw(), Encode(object, Format::kJson));
  return absl::OkStatus();
}

// Converts the objects in a List of any version, or in a watch event.
absl::Status ConvertContents(std::string_view version, Object& holder, Paths* lost) {
  const auto convert = [&](meta::v1::RawExtension& embedded, const std::string& place) {
    Paths inner;
    const absl::Status status = ConvertEmbedded(version, embedded, inner);
    if (!status.ok()) return BadRequestError(Cat(place, ": ", status.message()));
    for (const std::string& path : inner) {
      if (lost != nullptr) lost->push_back(Cat(place, ".", path));
    }
    return absl::OkStatus();
  };
  if (auto* event = holder.TryAs<meta::v1::WatchEvent>()) {
    return convert(*event->mutable_object(), "object");
  }
  google::protobuf::RepeatedPtrField<meta::v1::RawExtension>* items = nullptr;
  if (auto* list = holder.TryAs<meta::v1::List>()) items = list->mutable_items();
  if (auto* list = holder.TryAs<v1beta3::List>()) items = list->mutable_items();
  if (auto* list = holder.TryAs<flat::List>()) items = list->mutable_items();
  for (int i = 0; items != nullptr && i < items->size(); ++i) {
    KEELSON_RETURN_IF_ERROR(convert((*items)[i], Cat("items[", i, "]")));
  }
  return absl::OkStatus();
}

absl::Status ConvertWithContents(const Object& from, Object& to) {
  KEELSON_RETURN_IF_ERROR(ConvertFields(from, to, nullptr));
  return ConvertContents(to.gvk().version, to, nullptr);
}

void AddHistoricalKind(Scheme::Builder& builder, const Kind& kind) {
  const GroupVersionKind& stored = CounterpartInV1(kind).gvk;
  builder.Add(kind);
  builder.AddConversion(kind.gvk, stored, ConvertWithContents);
  builder.AddConversion(stored, kind.gvk, ConvertWithContents);
  AddHistoricalDefaults(builder, kind);
}

Scheme BuildLegacyScheme() {
  Scheme::Builder builder(BuiltinScheme());
  for (const std::string_view version : kVersions) {
    for (const Kind& kind : KindsOfVersion(version)) {
      AddHistoricalKind(builder, kind);
      const Kind other = OtherSpellingOf(kind);
      if (other.gvk != kind.gvk) AddHistoricalKind(builder, other);
    }
  }
  return builder.Build().value();
}

}  // namespace

const Kind* KindIn(std::string_view version, std::string_view kind) {
  return LegacyScheme().Find({"", std::string(version), SpellKind(kind, IsFlat(version))});
}

absl::StatusOr<Object> ConvertTo(std::string_view version, Object object, Paths* lost) {
  if (object.TryAs<meta::v1::WatchEvent>() == nullptr) {
    const Kind* target = TargetKind(version, object.gvk());
    if (target == nullptr) {
      return BadRequestError(
          Cat(Quote(version), " has no counterpart of ", object.gvk().ToString()));
    }
    for (const Kind* next : {KindIn("v1", target->gvk.kind), target}) {
      if (object.gvk() == target->gvk || object.gvk() == next->gvk) continue;
      Object converted = next->New();
      KEELSON_RETURN_IF_ERROR(ConvertFields(object, converted, lost));
      object = std::move(converted);
    }
  }
  KEELSON_RETURN_IF_ERROR(ConvertContents(version, object, lost));
  return object;
}

}  // namespace legacy

const Scheme& LegacyScheme() {
  static const auto* const kScheme = new Scheme(legacy::BuildLegacyScheme());
  return *kScheme;
}

}  // namespace keelson
