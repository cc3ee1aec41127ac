// SPDX-License-Identifier: Apache-2.0
//
// Converts Kubernetes objects between versions, and between JSON, YAML and protobuf, with no
// defaulting.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "command_line.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/legacy/scheme.h"
#include "keelson/meta/v1/envelope.pb.h"
#include "keelson/runtime/codec.h"
#include "keelson/runtime/diff.h"

ABSL_FLAG(std::string, to, "", "The output format: json, yaml or protobuf.");
ABSL_FLAG(std::string, version, "",
          "The apiVersion to convert the objects of its group to, such as v1beta3 or "
          "autoscaling/v2. The output format is then the input's, unless --to is given.");

namespace {

using keelson::Format;
using keelson::Object;

constexpr const char* kUsage =
    "usage: keelson-convert [--to json|yaml|protobuf] [--version VERSION] [FILE]";
constexpr std::size_t kMaxInputMebibytes = 256;

absl::StatusOr<std::string> ReadInput(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      path == "-" ? stdin : std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr) return absl::NotFoundError(std::strerror(errno));
  std::string bytes;
  char block[1 << 16];
  while (const std::size_t size = std::fread(block, 1, sizeof block, file.get())) {
    bytes.append(block, size);
    if (bytes.size() > kMaxInputMebibytes << 20) {
      return absl::ResourceExhaustedError("over " + std::to_string(kMaxInputMebibytes) + " MiB");
    }
  }
  if (std::ferror(file.get()) != 0) return absl::UnknownError(std::strerror(errno));
  return bytes;
}

// A watch event is the one thing on the wire that names no kind.
absl::StatusOr<Object> DecodeWatchEvent(const std::string& bytes) {
  using keelson::meta::v1::WatchEvent;
  keelson::DecodeReport report;
  Format format = keelson::DetectFormat(bytes);
  if (format == Format::kJson) format = Format::kYaml;  // Which takes flow style as well.
  KEELSON_ASSIGN_OR_RETURN(const auto gvk, keelson::PeekKind(bytes, format));
  KEELSON_ASSIGN_OR_RETURN(Object event,
                           keelson::Decode(bytes, format, keelson::KindOf<WatchEvent>(), &report));
  if (!gvk.kind.empty() || !report.unknown_fields.empty() || !event.As<WatchEvent>().has_object()) {
    return absl::InvalidArgumentError("no watch event");
  }
  return event;
}

// Custom resources pass through, but an unknown kind in a built-in group is probably misspelt.
void WarnOfMisspeltKind(const keelson::Scheme& scheme, const keelson::GroupVersionKind& gvk) {
  const auto in_group = [&](const keelson::Kind& kind) { return kind.gvk.group == gvk.group; };
  if (scheme.Find(gvk) != nullptr || std::ranges::none_of(scheme.kinds(), in_group)) return;
  std::cerr << "Warning: " << keelson::Value(gvk.api_version()) << " has no kind "
            << keelson::Value(gvk.kind) << ", so its fields were not checked\n";
}

absl::StatusOr<std::vector<Object>> DecodeAll(const keelson::Codec& codec,
                                              const std::string& bytes) {
  keelson::DecodeReport report;
  absl::StatusOr<std::vector<Object>> objects = codec.DecodeDocuments(bytes, &report);
  if (!objects.ok()) {
    absl::StatusOr<Object> event = DecodeWatchEvent(bytes);
    return event.ok() ? std::vector<Object>{*std::move(event)} : objects;
  }
  if (objects->empty()) return absl::InvalidArgumentError("there is no object in it");
  for (const Object& object : *objects) WarnOfMisspeltKind(codec.scheme(), object.gvk());
  for (const std::string& path : report.unknown_fields) {
    std::cerr << "Warning: dropped the unknown field " << keelson::Value(path) << "\n";
  }
  for (const std::string& path : report.duplicate_fields) {
    std::cerr << "Warning: kept the last of the duplicate field " << keelson::Value(path) << "\n";
  }
  return objects;
}

// A string of protobuf may hold any bytes, which JSON and YAML would turn into U+FFFD.
absl::Status CheckUtf8(const Object& object) {
  const keelson::Value held = keelson::ToValue(object);
  KEELSON_ASSIGN_OR_RETURN(const keelson::Value written, keelson::ParseJson(keelson::ToJson(held)));
  const std::vector<keelson::Difference> changes = keelson::Diff(held, written);
  if (changes.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError("the field " + keelson::ToJson(changes.front().path) +
                                    " is not UTF-8, so only protobuf can hold it");
}

absl::StatusOr<std::string> EncodeAll(const keelson::Codec& codec,
                                      const std::vector<Object>& objects, Format format) {
  // Protobuf has no way to put documents back to back.
  if (format == Format::kProtobuf && objects.size() > 1) {
    keelson::meta::v1::List list;
    for (const Object& object : objects) {
      KEELSON_ASSIGN_OR_RETURN(*list.add_items(), codec.Embed(object));
    }
    return codec.Encode(std::move(list), format);
  }
  std::string out;
  for (const Object& object : objects) {
    KEELSON_ASSIGN_OR_RETURN(const std::string bytes, codec.Encode(object, format));
    if (format == Format::kYaml && !out.empty()) out += "---\n";
    out += bytes;
    if (format == Format::kJson) out += '\n';
  }
  return out;
}

// An object of the core group that is still in another version has no counterpart.
void WarnOfUnconverted(const keelson::Value& json, const std::string& version) {
  const auto gvk =
      keelson::GroupVersionKind::From(json["apiVersion"].as_string(), json["kind"].as_string());
  if (!gvk.kind.empty() && gvk.group.empty() && gvk.version != version) {
    std::cerr << "Warning: left a " << json["kind"] << " in " << json["apiVersion"]
              << ": it does not convert to " << version << "\n";
  }
  if (gvk.kind.empty() && json["object"].is_map()) WarnOfUnconverted(json["object"], version);
  if (gvk.kind != "List") return;
  for (const keelson::Value& item : json["items"].as_array()) WarnOfUnconverted(item, version);
}

// Only the core group's versions lose fields; a Codec converts the others.
absl::StatusOr<Object> ConvertCore(Object object, const std::string& version) {
  const keelson::GroupVersionKind gvk = object.gvk();
  const bool convertible = gvk.group.empty() && object.message() != nullptr &&
                           (gvk.kind.empty() || keelson::legacy::KindIn(version, gvk.kind));
  if (!convertible) return object;
  const std::string name = keelson::legacy::MetadataOf(object).name();
  std::vector<std::string> lost;
  KEELSON_ASSIGN_OR_RETURN(object, keelson::legacy::ConvertTo(version, std::move(object), &lost));
  for (const std::string& path : lost) {
    std::cerr << "Warning: " << (gvk.kind.empty() ? "watch event" : gvk.kind);
    if (!name.empty()) std::cerr << " " << keelson::Value(name);
    std::cerr << ": " << version << " cannot hold the field " << keelson::Value(path) << "\n";
  }
  return object;
}

absl::StatusOr<std::string> Convert(const std::string& path, std::optional<Format> format,
                                    const std::optional<keelson::GroupVersion>& version) {
  keelson::CodecOptions options{.allow_unknown_kinds = true};
  if (version && !version->group.empty()) options.versions = {*version};
  const keelson::Codec codec(keelson::LegacyScheme(), options);
  KEELSON_ASSIGN_OR_RETURN(const std::string bytes, ReadInput(path));
  KEELSON_ASSIGN_OR_RETURN(std::vector<Object> objects, DecodeAll(codec, bytes));
  if (version && version->group.empty()) {
    for (Object& object : objects) {
      KEELSON_ASSIGN_OR_RETURN(object, ConvertCore(std::move(object), version->version));
      WarnOfUnconverted(keelson::ToValue(object), version->version);
    }
  }
  const Format input = keelson::DetectFormat(bytes);
  if (input == Format::kProtobuf && format.value_or(input) != input) {
    // As a manifest, so that the items of a List are looked into.
    for (const Object& object : codec.DecodeManifest(bytes).value_or(objects)) {
      KEELSON_RETURN_IF_ERROR(CheckUtf8(object));
    }
  }
  return EncodeAll(codec, objects, format.value_or(input));
}

std::optional<keelson::GroupVersion> FindVersion(const std::string& api_version) {
  for (const keelson::Kind& kind : keelson::LegacyScheme().kinds()) {
    if (kind.gvk.api_version() == api_version) return kind.gvk.group_version();
  }
  return std::nullopt;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<char*> arguments = ParseFlags(argc, argv, kUsage);
  const std::map<std::string, std::optional<Format>> formats = {{"", std::nullopt},
                                                                {"json", Format::kJson},
                                                                {"yaml", Format::kYaml},
                                                                {"protobuf", Format::kProtobuf}};
  const auto format = formats.find(absl::GetFlag(FLAGS_to));
  const std::string api_version = absl::GetFlag(FLAGS_version);
  if (format == formats.end() || (!format->second && api_version.empty()) || arguments.size() > 1) {
    std::cerr << kUsage << "\n";
    return 2;
  }
  const std::optional<keelson::GroupVersion> version = FindVersion(api_version);
  if (!version && !api_version.empty()) {
    std::cerr << "keelson-convert: no version is named " << keelson::Value(api_version)
              << ": give v1, v1beta1, v1beta2, v1beta3, or a built-in GROUP/VERSION\n";
    return 2;
  }

  const std::string path = arguments.empty() ? "-" : arguments.front();
  const absl::StatusOr<std::string> out = Convert(path, format->second, version);
  if (!out.ok()) {
    std::cerr << "keelson-convert: " << (path == "-" ? "standard input" : path) << ": "
              << out.status().message() << "\n";
    return 1;
  }
  if (!(std::cout << *out << std::flush)) {
    std::cerr << "keelson-convert: cannot write: " << std::strerror(errno) << "\n";
    return 1;
  }
  return 0;
}
