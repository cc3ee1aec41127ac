// SPDX-License-Identifier: Apache-2.0
#include "node/volumes/downward_files.h"

#include <map>
#include <string_view>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/service/environment.h"

namespace keelson::node {
namespace {

// As Go quotes it, which is what readers of these files undo.
void AppendGoQuoted(std::string& out, std::string_view text) {
  constexpr std::string_view kEscaped = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view kLetters = "abfnrtv\\\"";
  out += '"';
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (const std::size_t at = kEscaped.find(character); at != std::string_view::npos) {
      Append(out, "\\", kLetters.substr(at, 1));
    } else if (byte < 0x20 || byte == 0x7f) {
      Append(out, "\\x", absl::Hex(byte, absl::kZeroPad2));
    } else {
      out += character;
    }
  }
  out += '"';
}

}  // namespace

std::string FormatPairs(const google::protobuf::Map<std::string, std::string>& pairs) {
  std::map<std::string, std::string> sorted;
  for (const auto& [key, value] : pairs) sorted.emplace(key, value);
  std::string text;
  for (const auto& [key, value] : sorted) {
    Append(text, text.empty() ? "" : "\n", key, "=");
    AppendGoQuoted(text, value);
  }
  return text;
}

absl::StatusOr<std::string> DownwardFile(const VolumeRequest& request,
                                         const core::v1::DownwardAPIVolumeFile& file) {
  const std::string& field = file.field_ref().field_path();
  if (field == "metadata.labels") return FormatPairs(request.pod.metadata().labels());
  if (field == "metadata.annotations") return FormatPairs(request.pod.metadata().annotations());
  // Any other holds what a variable with that reference would.
  core::v1::Container reader;
  core::v1::EnvVar& variable = *reader.add_env();
  variable.set_name(file.path());
  if (file.has_field_ref()) {
    *variable.mutable_value_from()->mutable_field_ref() = file.field_ref();
  } else {
    *variable.mutable_value_from()->mutable_resource_field_ref() = file.resource_field_ref();
  }
  KEELSON_ASSIGN_OR_RETURN(
      ResolvedContainer resolved,
      ResolveContainer(request.pod, reader, {.allocatable = request.allocatable}));
  return std::move(resolved.environment.at(0).value);
}

}  // namespace keelson::node
