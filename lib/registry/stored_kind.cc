// SPDX-License-Identifier: Apache-2.0
#include "registry/stored_kind.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "registry/failures.h"

namespace keelson::registry {
namespace {

absl::Status CheckSegment(std::string_view what, std::string_view text) {
  if (text != "." && text != ".." && text.find_first_of("/%") == std::string_view::npos) {
    return absl::OkStatus();
  }
  return BadRequestError(Cat(what, " parameter invalid: ", Quote(text),
                             ": may not be '.' or '..', or contain '/' or '%'"));
}

}  // namespace

StoredKind::StoredKind(Kind kind, rest::Strategy strategy, const RegistryOptions& options)
    : kind_(std::move(kind)),
      strategy_(std::move(strategy)),
      scheme_(options.scheme),
      logger_(options.logger),
      versioner_(options.versioner),
      format_(kind_.prototype == nullptr || strategy_.storage.json ? Format::kJson
                                                                   : Format::kProtobuf),
      prefix_(Cat(options.key_root(), rest::KeyPrefixOf(kind_, strategy_.storage), "/")) {}

std::string StoredKind::Prefix(std::string_view namespace_name) const {
  return kind_.namespaced && !namespace_name.empty() ? Cat(prefix_, namespace_name, "/") : prefix_;
}

absl::StatusOr<std::string> StoredKind::PrefixFor(const rest::Call& call) const {
  KEELSON_RETURN_IF_ERROR(CheckSegment("Namespace", call.namespace_));
  return Prefix(call.namespace_);
}

absl::StatusOr<std::string> StoredKind::KeyFor(const rest::Call& call) const {
  if (call.name.empty()) return BadRequestError("Name parameter required.");
  if (kind_.namespaced && call.namespace_.empty()) {
    return BadRequestError("Namespace parameter required.");
  }
  KEELSON_RETURN_IF_ERROR(CheckSegment("Name", call.name));
  KEELSON_ASSIGN_OR_RETURN(std::string key, PrefixFor(call));
  key += call.name;
  return key;
}

StoredKind::Names StoredKind::Split(std::string_view key) const {
  key.remove_prefix(prefix_.size());
  const std::size_t slash = kind_.namespaced ? key.find('/') : std::string_view::npos;
  if (slash == std::string_view::npos) return {.name = key};
  return {key.substr(0, slash), key.substr(slash + 1)};
}

absl::StatusOr<std::string> StoredKind::Pack(Object& object) const {
  versioner_->PrepareForStorage(*object.mutable_metadata());
  if (strategy_.storage.to_storage) KEELSON_RETURN_IF_ERROR(strategy_.storage.to_storage(object));
  KEELSON_ASSIGN_OR_RETURN(std::string value, Encode(object, format_));
  KEELSON_RETURN_IF_ERROR(Present(object));
  return value;
}

absl::StatusOr<Object> StoredKind::Unpack(const Record& record, Revision revision) const {
  absl::StatusOr<Object> unpacked = Guarded(LogThrown{logger_}, [&]() -> absl::StatusOr<Object> {
    KEELSON_RETURN_IF_ERROR(record.fault);
    KEELSON_ASSIGN_OR_RETURN(Object object, DecodeStored(record.value));
    KEELSON_RETURN_IF_ERROR(Present(object));
    StorageFacts facts = FactsOf(record);
    facts.modified_index = revision;
    versioner_->UpdateObject(*object.mutable_metadata(), facts);
    return object;
  });
  if (unpacked.ok()) return unpacked;
  return InternalError(Cat("cannot read the value stored at ", Quote(record.key), ": ",
                           unpacked.status().message()));
}

SharedObject StoredKind::Share(RecordPtr record, Revision revision) const {
  const std::string_view value = record->value;
  SharedObject::Loader load = [self = shared_from_this(), held = std::move(record), revision] {
    return self->Unpack(*held, revision);
  };
  if (strategy_.storage.other_versions.empty()) return SharedObject(kind_.gvk, std::move(load));
  return SharedObject(ReadAs(PeekKind(value, Format::kJson).value_or(kind_.gvk)), std::move(load));
}

bool StoredKind::IsFormerVersion(const GroupVersionKind& stored) const {
  const std::string& former = strategy_.storage.former_version;
  return !former.empty() && stored.version == former && stored.group == kind_.gvk.group &&
         stored.kind == kind_.gvk.kind;
}

GroupVersionKind StoredKind::ReadAs(const GroupVersionKind& stored) const {
  GroupVersionKind gvk = kind_.gvk;
  if (!stored.kind.empty() &&
      std::ranges::count(strategy_.storage.other_versions, stored.version) > 0) {
    gvk.version = stored.version;
  }
  return gvk;
}

absl::StatusOr<Object> StoredKind::DecodeStored(std::string_view value) const {
  if (IsEncryptedAtRest(value)) {
    return InternalError("it is encrypted at rest, and this server has no key for its kind");
  }
  // Anything but protobuf is read as JSON, since almost any bytes are some YAML.
  const Format format =
      DetectFormat(value) == Format::kProtobuf ? Format::kProtobuf : Format::kJson;
  KEELSON_ASSIGN_OR_RETURN(GroupVersionKind stored, PeekKind(value, format));
  if (stored == kind_.gvk || stored.kind.empty() || IsFormerVersion(stored)) {
    return Decode(value, format, kind_);
  }
  const Kind* known = kind_.prototype == nullptr ? nullptr : scheme_.Find(stored);
  if (known != nullptr) return Decode(value, format, *known);
  if (kind_.prototype != nullptr && format == Format::kProtobuf) {
    return InternalError(Cat("it is a ", stored.ToString(), ", which is not registered"));
  }
  if (strategy_.storage.from_storage) return Decode(value, format, Kind{.gvk = std::move(stored)});
  KEELSON_ASSIGN_OR_RETURN(Object object, Decode(value, format, kind_));
  if (auto* unstructured = object.TryAs<Unstructured>()) unstructured->set_gvk(std::move(stored));
  return object;
}

absl::Status StoredKind::Present(Object& object) const {
  const auto& from_storage = strategy_.storage.from_storage;
  if (from_storage) KEELSON_RETURN_IF_ERROR(from_storage(object));
  auto* unstructured = object.TryAs<Unstructured>();
  if (unstructured != nullptr && object.gvk() != kind_.gvk) {
    unstructured->set_gvk(ReadAs(object.gvk()));
  }
  scheme_.Default(object);
  if (unstructured == nullptr && object.gvk() != kind_.gvk) {
    KEELSON_ASSIGN_OR_RETURN(object, scheme_.Convert(std::move(object), kind_.gvk));
  }
  return absl::OkStatus();
}

}  // namespace keelson::registry
