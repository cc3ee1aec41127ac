// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/codec.h"

#include <algorithm>
#include <iterator>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "runtime/codec/claimed_kind.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace {

absl::Status Within(std::string_view place, const absl::Status& error) {
  return BadRequestError(Cat(place, ": ", error.message()));
}

// The decoding half of a Codec, for one call.
class ObjectReader {
 public:
  ObjectReader(const Scheme& scheme, const CodecOptions& options, DecodeReport* report,
               const Kind* expected = nullptr)
      : scheme_(scheme), options_(options), report_(report), expected_(expected) {}

  absl::StatusOr<Object> FromBytes(std::string_view bytes) {
    const Format format = DetectFormat(bytes);
    if (format != Format::kYaml) {
      DecodeReport before = report_ == nullptr ? DecodeReport() : *report_;
      absl::StatusOr<Object> object = FromBytes(bytes, format);
      // YAML's flow style starts with a brace too.
      if (object.ok() || format == Format::kProtobuf || ParseJson(bytes).ok()) return object;
      if (report_ != nullptr) *report_ = std::move(before);
    }
    KEELSON_ASSIGN_OR_RETURN(const std::vector<Value> documents, Documents(bytes));
    if (documents.size() > 1) {
      return BadRequestError(Cat("expected one document but found ", documents.size()));
    }
    return documents.empty() ? FromTree(Value()) : FromTree(documents.front());
  }

  absl::StatusOr<std::vector<Object>> FromDocuments(std::string_view bytes, bool flatten) {
    flatten_ = flatten;
    if (DetectFormat(bytes) == Format::kProtobuf) {
      KEELSON_RETURN_IF_ERROR(AddProtobuf(bytes, 0));
      return std::move(objects_);
    }
    KEELSON_ASSIGN_OR_RETURN(const std::vector<Value> documents, Documents(bytes));
    for (std::size_t i = 0; i < documents.size(); ++i) {
      const absl::Status status = AddTree(documents[i], {});
      if (status.ok()) continue;
      return documents.size() == 1 ? status : Within(Cat("document ", i + 1), status);
    }
    return std::move(objects_);
  }

 private:
  // As for kubectl, a file is JSON or else YAML. Not all JSON is YAML: its values may follow each
  // other with no `---`, and it spells some characters as two escapes.
  absl::StatusOr<std::vector<Value>> Documents(std::string_view bytes) const {
    std::vector<std::string> duplicates;
    absl::StatusOr<std::vector<Value>> documents = ParseJsonDocuments(bytes, {&duplicates});
    if (!documents.ok()) {
      duplicates.clear();
      documents = ParseYamlDocuments(bytes, {&duplicates});
    }
    if (!documents.ok()) return BadRequestError(ToStd(documents.status().message()));
    if (report_ != nullptr) {
      std::ranges::move(duplicates, std::back_inserter(report_->duplicate_fields));
    }
    std::erase(*documents, Value());
    return documents;
  }

  absl::StatusOr<Object> FromBytes(std::string_view bytes, Format format) {
    KEELSON_ASSIGN_OR_RETURN(GroupVersionKind claimed, PeekKind(bytes, format));
    KEELSON_ASSIGN_OR_RETURN(const Kind* kind, FindKind(std::move(claimed), {}));
    return Defaulted(keelson::Decode(bytes, format, *kind, report_));
  }

  absl::StatusOr<Object> FromTree(const Value& value, const GroupVersionKind& implied = {}) {
    KEELSON_ASSIGN_OR_RETURN(GroupVersionKind claimed, runtime::ClaimedKind(value));
    KEELSON_ASSIGN_OR_RETURN(const Kind* kind, FindKind(std::move(claimed), implied));
    return Defaulted(FromValue(value, *kind, report_));
  }

  absl::StatusOr<Object> Defaulted(absl::StatusOr<Object> object) const {
    if (object.ok() && options_.apply_defaults) scheme_.Default(*object);
    return object;
  }

  // Valid until the next call.
  absl::StatusOr<const Kind*> FindKind(GroupVersionKind gvk, const GroupVersionKind& implied) {
    const GroupVersionKind& fallback = expected_ == nullptr ? implied : expected_->gvk;
    if (gvk.kind.empty()) gvk.kind = fallback.kind;
    if (gvk.version.empty() && gvk.group.empty())
      gvk = {fallback.group, fallback.version, gvk.kind};
    if (gvk.kind.empty()) return BadRequestError("Object 'Kind' is missing");
    if (gvk.version.empty()) return BadRequestError("Object 'apiVersion' is missing");
    if (expected_ != nullptr && gvk == expected_->gvk) return expected_;
    if (const Kind* kind = scheme_.Find(gvk)) return kind;
    if (!options_.allow_unknown_kinds) {
      return BadRequestError(Cat("no kind ", Quote(gvk.kind), " is registered for version ",
                                 Quote(gvk.api_version())));
    }
    unknown_.gvk = std::move(gvk);
    return &unknown_;
  }

  absl::Status AddTree(const Value& value, const GroupVersionKind& implied) {
    const std::string& kind = value["kind"].as_string();
    GroupVersionKind item_gvk = GroupVersionKind::From(value["apiVersion"].as_string(), kind);
    const Value* items = value.Find("items");
    const bool is_list = kind == "List" || (kind.ends_with("List") && items != nullptr);
    if (!flatten_ || !is_list) {
      KEELSON_ASSIGN_OR_RETURN(Object object, FromTree(value, implied));
      objects_.push_back(std::move(object));
      return absl::OkStatus();
    }
    if (items == nullptr || items->is_null()) return absl::OkStatus();
    if (!items->is_array()) return BadRequestError("items: must be an array");
    item_gvk.kind.resize(kind.size() - 4);
    if (item_gvk.kind.empty()) item_gvk = {};
    for (std::size_t i = 0; i < items->as_array().size(); ++i) {
      if (items->as_array()[i].is_null()) continue;
      const absl::Status status = AddTree(items->as_array()[i], item_gvk);
      if (!status.ok()) return Within(Cat("items[", i, "]"), status);
    }
    return absl::OkStatus();
  }

  absl::Status AddProtobuf(std::string_view bytes, int depth) {
    // Each level holds a copy of all those inside it.
    constexpr int kMaxListNesting = 8;
    if (depth > kMaxListNesting) {
      return BadRequestError(Cat("lists are nested more than ", kMaxListNesting, " deep"));
    }
    KEELSON_ASSIGN_OR_RETURN(Object object, FromBytes(bytes, Format::kProtobuf));
    if (!flatten_ || runtime::PlanOf(*object.message()->GetDescriptor()).items == nullptr) {
      objects_.push_back(std::move(object));
      return absl::OkStatus();
    }
    const auto* list = object.TryAs<meta::v1::List>();
    if (list == nullptr) return AddTree(ToValue(object), {});
    for (int i = 0; i < list->items_size(); ++i) {
      const meta::v1::RawExtension& item = list->items(i);
      if (item.raw().empty()) continue;
      const absl::Status status = DetectFormat(item.raw()) == Format::kProtobuf
                                      ? AddProtobuf(item.raw(), depth + 1)
                                      : AddTree(ToValue(item), {});
      if (!status.ok()) return Within(Cat("items[", i, "]"), status);
    }
    return absl::OkStatus();
  }

  const Scheme& scheme_;
  const CodecOptions& options_;
  DecodeReport* report_;
  const Kind* expected_;
  Kind unknown_;
  bool flatten_ = false;
  std::vector<Object> objects_;
};

// What `version` writes for the kind, or null. It may give the kind another name, or know it by
// two, of which it writes the first.
const Kind* CounterpartIn(const Scheme& scheme, const GroupVersion& version,
                          const GroupVersionKind& gvk) {
  const Kind* namesake = scheme.Find({version.group, version.version, gvk.kind});
  for (const Kind& kind : scheme.kinds()) {
    if (namesake != nullptr && kind.prototype != namesake->prototype) continue;
    if (kind.gvk.version != version.version || kind.gvk.group != version.group) continue;
    if (scheme.CanConvert(gvk, kind.gvk) && scheme.CanConvert(kind.gvk, gvk)) return &kind;
  }
  return namesake;
}

bool HasVersion(const Scheme& scheme, const GroupVersion& version) {
  return std::ranges::any_of(scheme.kinds(), [&](const Kind& kind) {
    return kind.gvk.version == version.version && kind.gvk.group == version.group;
  });
}

// Null when the object is to be written as it is.
absl::StatusOr<const Kind*> OutputKind(const Scheme& scheme, const CodecOptions& options,
                                       const GroupVersionKind& gvk) {
  for (const GroupVersion& version : options.versions) {
    if (version.group != gvk.group) continue;
    if (const Kind* kind = CounterpartIn(scheme, version, gvk)) {
      return kind->gvk == gvk ? nullptr : kind;
    }
  }
  for (const GroupVersion& version : options.versions) {
    const bool excused =
        version.group == gvk.group ? version.version == gvk.version : options.allow_unknown_kinds;
    if (excused || HasVersion(scheme, version)) continue;
    return BadRequestError(Cat("cannot write ", gvk.ToString(), ": the output version ",
                               Quote(version.ToString()), " is not registered"));
  }
  return nullptr;
}

}  // namespace

Codec::Codec(Scheme scheme, CodecOptions options)
    : scheme_(std::move(scheme)), options_(std::move(options)) {}

absl::StatusOr<std::string> Codec::Encode(const Object& object, Format format) const {
  KEELSON_ASSIGN_OR_RETURN(const Kind* output, OutputKind(scheme_, options_, object.gvk()));
  if (output != nullptr) {
    KEELSON_ASSIGN_OR_RETURN(const Object converted, scheme_.Convert(object, output->gvk));
    return keelson::Encode(converted, format);
  }
  if (object.TryAs<meta::v1::List>() == nullptr) return keelson::Encode(object, format);
  Object list = object;
  for (meta::v1::RawExtension& item : *list.As<meta::v1::List>().mutable_items()) {
    const Format held = DetectFormat(item.raw());
    const absl::StatusOr<GroupVersionKind> gvk = PeekKind(item.raw(), held);
    if (!gvk.ok() || scheme_.Find(*gvk) == nullptr) continue;
    KEELSON_ASSIGN_OR_RETURN(output, OutputKind(scheme_, options_, *gvk));
    if (output == nullptr && (held == Format::kJson || format == Format::kProtobuf)) continue;
    KEELSON_ASSIGN_OR_RETURN(const Object embedded,
                             keelson::Decode(item.raw(), held, *scheme_.Find(*gvk)));
    // A list in a list stays as it is, so that the work is bounded.
    if (embedded.TryAs<meta::v1::List>() != nullptr) continue;
    KEELSON_ASSIGN_OR_RETURN(item, Embed(embedded));
  }
  return keelson::Encode(list, format);
}

absl::StatusOr<Object> Codec::Decode(std::string_view bytes, DecodeReport* report) const {
  return ObjectReader(scheme_, options_, report).FromBytes(bytes);
}

absl::StatusOr<Object> Codec::DecodeAs(std::string_view bytes, const GroupVersionKind& gvk,
                                       DecodeReport* report) const {
  if (const Kind* kind = scheme_.Find(gvk)) return DecodeAs(bytes, *kind, report);
  if (options_.allow_unknown_kinds) return DecodeAs(bytes, Kind{.gvk = gvk}, report);
  return BadRequestError(Cat(gvk.ToString(), " is not registered"));
}

absl::StatusOr<Object> Codec::DecodeAs(std::string_view bytes, const Kind& kind,
                                       DecodeReport* report) const {
  KEELSON_ASSIGN_OR_RETURN(Object object,
                           ObjectReader(scheme_, options_, report, &kind).FromBytes(bytes));
  const Kind* registered = scheme_.Find(kind.gvk);
  if (object.gvk() != kind.gvk && registered != nullptr &&
      registered->prototype != kind.prototype) {
    return BadRequestError(Cat(kind.gvk.ToString(), " is registered with another type"));
  }
  return scheme_.Convert(std::move(object), kind.gvk);
}

absl::StatusOr<std::vector<Object>> Codec::DecodeDocuments(std::string_view bytes,
                                                           DecodeReport* report) const {
  return ObjectReader(scheme_, options_, report).FromDocuments(bytes, false);
}

absl::StatusOr<std::vector<Object>> Codec::DecodeManifest(std::string_view bytes,
                                                          DecodeReport* report) const {
  return ObjectReader(scheme_, options_, report).FromDocuments(bytes, true);
}

absl::StatusOr<meta::v1::RawExtension> Codec::Embed(const Object& object) const {
  meta::v1::RawExtension embedded;
  if (object.empty()) return embedded;
  KEELSON_ASSIGN_OR_RETURN(*embedded.mutable_raw(), Encode(object, Format::kJson));
  return embedded;
}

absl::StatusOr<Object> Codec::Extract(const meta::v1::RawExtension& embedded) const {
  if (embedded.raw().empty() || embedded.raw() == "null") return Object();
  return Decode(embedded.raw());
}

}  // namespace keelson
